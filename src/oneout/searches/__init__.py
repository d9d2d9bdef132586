"""The two searches for a better model that is as good as the typical one, and what they share."""
