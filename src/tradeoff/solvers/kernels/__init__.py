"""Radial kernels, their fits and their marginal likelihood."""
