"""Making audits with the store and MLflow."""
