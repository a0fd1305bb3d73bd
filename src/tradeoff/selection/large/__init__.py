"""A selection for a table in partitions: chosen on a sample, and fitted to more rows."""
