"""Setting several stored audits side by side."""
