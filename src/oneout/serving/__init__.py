"""Keeping an audit's models, and deciding about new people with them."""
