"""The search's yardstick: one ordinary Lightning fit a candidate, each logged to MLflow.

It prints each job's CPU seconds. The jobs take the grid's settings in turn, with and
without the differential penalty. Imports, reading the data and creating the database are left out.
"""

import json
import os
import sys
import time
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import pandas as pd
import torch
from pytorch_lightning import LightningModule, seed_everything
from pytorch_lightning.loggers import MLFlowLogger
from torch import Tensor, nn
from torch.utils.data import TensorDataset

from oneout.cli.configs import parsed
from oneout.searches.fairness.candidates import Candidate
from oneout.searches.fairness.run import FairnessSearch
from oneout.tracking.backend import open_backend

from yardsticks import fit


class Classifier(LightningModule):
    def __init__(self, features: int, groups: int, rows: int, candidate: Candidate) -> None:
        super().__init__()
        self.candidate, self.rows, self.counts = candidate, rows, torch.zeros(2, groups)
        activation = nn.ReLU if candidate.activation == "relu" else nn.LeakyReLU
        layers = [
            layer
            for n, m in pairwise([features, *candidate.hidden, 1])
            for layer in (nn.Linear(n, m), activation(), nn.Dropout(candidate.dropout))
        ]
        self.network = nn.Sequential(*layers[:-2])

    def training_step(self, batch: list[Tensor]) -> Tensor:
        features, labels, groups = batch
        logits = self.network(features)[:, 0]
        loss = nn.functional.binary_cross_entropy_with_logits(logits, labels)
        if not self.candidate.weight or not self.current_epoch:
            return loss
        counted = torch.stack([logits.sigmoid(), torch.ones_like(logits)]) @ groups
        self.counts = 0.9 * self.counts.detach() + 0.1 * self.rows / len(labels) * counted
        rates = (self.counts[0] + 0.5) / (self.counts[1] + 1)
        logs = torch.stack([rates, 1 - rates]).log()
        return loss + self.candidate.weight * (logs.amax(dim=1) - logs.amin(dim=1)).max()

    def configure_optimizers(self) -> torch.optim.Adam:
        rate, decay = self.candidate.learning_rate, self.candidate.weight_decay
        return torch.optim.Adam(self.parameters(), rate, weight_decay=decay)


def run_job(search: FairnessSearch, candidate: Candidate, tracking_uri: str) -> None:
    seed_everything(0, verbose=False)
    data, codes = search.space.data, torch.tensor(search.evaluator.groups.intersections.codes)
    tensors = (
        torch.tensor(data.features),
        torch.tensor(data.labels).float(),
        nn.functional.one_hot(codes).float(),
    )
    rows = TensorDataset(*(each[: data.train_rows] for each in tensors))
    model = Classifier(data.shape[0], tensors[2].shape[1], data.train_rows, candidate)
    logger = MLFlowLogger(data.name, candidate.name, tracking_uri)
    fit(model, rows, candidate.batch_size, search.space.learner.recipe.epochs, logger)
    with torch.no_grad():
        scores = model.eval().network(tensors[0])[:, 0].sigmoid().numpy()
    logger.log_hyperparams(asdict(candidate))
    logger.log_metrics(
        {"accuracy": search.evaluator.metrics(scores.round().astype(int), "dev")["accuracy"]}
    )
    table = pd.DataFrame({"id": data.ids, "score": scores})[data.train_rows :]
    logger.experiment.log_text(logger.run_id, table.to_csv(index=False), "predictions.csv")


def main(jobs: int, overrides: list[str]) -> None:
    torch.set_num_threads(1)
    search = FairnessSearch(parsed(overrides), None)
    tracking_uri, seconds = open_backend(Path.cwd()).uri, []
    for job in range(-1, jobs):
        # 17 has no factor in common with the grid's size. The first job only warms up.
        candidate = replace(
            search.grid[17 * job % len(search.grid)], weight=search.spec.fairness.weight * (job % 2)
        )
        start = time.process_time()
        run_job(search, candidate, tracking_uri)
        seconds.append(time.process_time() - start)
    print(json.dumps(seconds[1:]))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
