"""What the outer folds show: the error on new rows, its metrics and the columns that matter."""
