"""What a fitted curve answers: its parameters, its picture, and x from a reading."""
