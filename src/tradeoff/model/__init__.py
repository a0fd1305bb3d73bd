"""The fitted model: predictions, intervals, formulas and its file."""
