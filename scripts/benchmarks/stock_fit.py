"""A stock job: one ordinary Lightning fit a model, each logged to MLflow.

It prints each job's CPU seconds. Imports, reading the data and creating the database are
left out, in the yardstick's favour.
"""

import json
import os
import sys
import time
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import pandas as pd
import torch
from pytorch_lightning.loggers import MLFlowLogger

from oneout.tracking.backend import open_backend

from workloads import workload
from yardsticks import lightning_fit


def main(jobs: int, name: str) -> None:
    torch.set_num_threads(1)
    (data, recipe, _), tracking_uri, seconds = workload(name), open_backend(Path.cwd()).uri, []
    for row in range(jobs):
        start, logger = time.process_time(), MLFlowLogger(name, f"without {row}", tracking_uri)
        scores = lightning_fit(data, recipe, row, logger).numpy()
        logger.log_hyperparams({"loo_index": row})
        logger.log_metrics({"accuracy": float((scores.round() == data.labels).mean())})
        table = pd.DataFrame({"id": data.ids, "score": scores})
        logger.experiment.log_text(logger.run_id, table.to_csv(index=False), "predictions.csv")
        seconds.append(time.process_time() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
