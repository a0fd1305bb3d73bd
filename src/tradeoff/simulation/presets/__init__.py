"""The classic experiments, ready to run."""
