"""Decompositions of the risk into bias, variance and noise."""
