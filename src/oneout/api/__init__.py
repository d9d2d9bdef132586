"""The Python calls. They write nothing unless asked, and use neither Hydra nor MLflow."""
