"""Commands, and the step from Hydra configs to typed settings."""
