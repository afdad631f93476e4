"""Fitting curves and crews to timings."""
