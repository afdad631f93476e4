"""Readers and writers of file formats other than tables."""
