"""The distribution of a new row's target, which every interval and quantile is read from."""
