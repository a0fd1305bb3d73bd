"""The public calls, which check their arguments and hand over."""
