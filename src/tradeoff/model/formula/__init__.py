"""A model written out: one tree, which a predictor builds, and a printer for each language."""
