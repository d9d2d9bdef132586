"""Mirrors audits to MLflow.

MLflow reads these variables when it is imported, and its server inherits them.
"""

import logging
import os
import warnings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ.setdefault("MLFLOW_DISABLE_AGENT_HINT", "true")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
# At ERROR it prints a traceback before each failure that oneout reports in one line.
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
# Early MLflow 3 turns on a line for each migration of a new database, whatever level is set.
logging.getLogger("alembic.runtime.migration").addFilter(lambda line: line.levelno > logging.INFO)
# MLflow is imported on a thread, where the filter that requests sets for this can be undone.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")
