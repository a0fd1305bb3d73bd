"""Dealing the rows into training and held-out sets."""
