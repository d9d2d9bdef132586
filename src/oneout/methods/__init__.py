"""What a user chooses: a network or an estimator, its robustness, penalty and remedy."""
