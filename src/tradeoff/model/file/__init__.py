"""The model file, and reading those of earlier releases."""
