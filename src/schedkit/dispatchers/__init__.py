"""The dispatchers that ship with schedkit."""
