"""What each column of the caller's table is, and its cells as numbers."""
