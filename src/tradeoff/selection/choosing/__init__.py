"""One choice among families, on one set of rows."""
