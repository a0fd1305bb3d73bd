"""Benchmarks against peers and known truths. Run them with `python -m benchmarks`."""
