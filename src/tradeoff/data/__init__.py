"""The checked dataset, its encoding as numbers, and reading tables from files."""
