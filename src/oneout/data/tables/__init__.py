"""A user's table: from a file as people save it to typed columns."""
