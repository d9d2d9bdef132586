"""Planning the audit of a user's own data and model."""
