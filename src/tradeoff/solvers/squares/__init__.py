"""Penalised least squares. `gram.py` is the fast route, and `qr.py` the accurate one."""
