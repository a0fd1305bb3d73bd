"""How well criteria such as AIC choose, for a known truth."""
