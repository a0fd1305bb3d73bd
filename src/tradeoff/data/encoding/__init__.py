"""From the columns' values to the matrix that families fit."""
