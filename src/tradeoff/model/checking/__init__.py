"""A fitted model on later rows: its error against the promise, and its inputs against training."""
