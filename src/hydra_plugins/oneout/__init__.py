"""The Hydra plugins of oneout."""
