"""Seeds, parallel work, progress and checkpoints."""
