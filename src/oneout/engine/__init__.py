"""Turns lists of members into stacks on worker processes, and keeps their scores."""
