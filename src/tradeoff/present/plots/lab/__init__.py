"""The plots of experiments with a known truth."""
