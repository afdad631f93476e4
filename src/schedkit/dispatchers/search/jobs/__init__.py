"""Search methods for job lists, where the assignment decides the order."""
