"""Generators of random problems."""
