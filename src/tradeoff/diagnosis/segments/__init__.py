"""Where the error concentrates: among the features, or in time."""
