"""The folders that audits are kept in."""
