"""Errors, findings, estimates and the array types that every layer shares."""
