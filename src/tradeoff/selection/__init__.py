"""The default families, the nested error and the result of a selection."""
