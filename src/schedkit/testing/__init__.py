"""Conformance checks for plugins. The built-ins pass the same ones."""

from schedkit.testing.checks import Finding, assert_conforms, check
from schedkit.testing.problems import edge_cases

__all__ = ["Finding", "assert_conforms", "check", "edge_cases"]
