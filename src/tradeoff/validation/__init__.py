"""Splits, and the losses on held-out rows."""
