"""Model families, one a file, and the paths that fit many candidates at once."""
