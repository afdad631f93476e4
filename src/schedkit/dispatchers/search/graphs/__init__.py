"""Search methods for task graphs."""
