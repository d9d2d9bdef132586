"""One value that describes an audit, and how keys and flags become it."""
