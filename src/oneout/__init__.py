"""Find whose decision hangs on one other person in the training data."""
