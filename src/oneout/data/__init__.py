"""Sources, splits and encoding."""
