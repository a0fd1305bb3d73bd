"""A table that is larger than memory: its partitions, a count of its rows, and a sample of them."""
