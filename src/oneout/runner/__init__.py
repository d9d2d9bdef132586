"""Making audits with the cache and MLflow."""
