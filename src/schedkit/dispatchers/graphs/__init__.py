"""The classic heuristics for task graphs."""
