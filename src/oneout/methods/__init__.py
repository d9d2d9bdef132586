"""What is trained: a network or an estimator, and a network's robustness and penalty."""
