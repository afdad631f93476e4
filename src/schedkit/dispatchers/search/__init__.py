"""The `search` dispatcher, and the methods that it chooses between."""
