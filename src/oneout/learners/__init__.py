"""Learners fit members into models and score people with them."""
