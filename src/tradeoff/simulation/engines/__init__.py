"""Drawing training sets, fitting every candidate to them, and measuring the fits."""
