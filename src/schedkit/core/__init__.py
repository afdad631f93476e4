"""The framework: the interfaces, the problem, the simulator and the hooks."""
