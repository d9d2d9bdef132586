"""What a user chooses for a network: its recipe, its robustness and its fairness penalty."""
