"""What to tell the user about a table: leaks, codes for missing cells, groups and order."""
