"""`oneout compare`: audits of a user's own models, on the same test people."""
