"""Nonlinear least squares, and the derivatives that it needs."""
