"""A curve for each condition, with some parameters shared among them."""
