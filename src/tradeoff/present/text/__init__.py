"""The sentences of each result, which the terminal, the notebook and the report share."""
