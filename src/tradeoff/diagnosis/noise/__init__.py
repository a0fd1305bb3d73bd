"""The error that no model could remove, from reference models and replicates."""
