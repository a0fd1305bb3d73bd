"""Hyperparameter spaces and the methods that search them. Nothing here sees data."""
