"""Quick rules: list rules, batching and locality."""
