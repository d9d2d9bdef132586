"""One audit: from its members to its findings."""
