"""How good predictions were: the error and the usual measures, each with its range."""
