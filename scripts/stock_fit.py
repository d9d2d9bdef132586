"""The benchmark's yardstick: one ordinary Lightning fit a model, each logged to MLflow.

It prints the seconds that each job took. Imports, reading the data and creating the database are
left out, in the yardstick's favour.
"""

import json
import logging
import os
import sys
import time
import warnings
from itertools import pairwise
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import pandas as pd
import torch
from pytorch_lightning import LightningModule, Trainer, seed_everything
from pytorch_lightning.loggers import MLFlowLogger
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from oneout.cli.configs import compose
from oneout.cli.filings import source_of
from oneout.cli.recipes import recipe_of
from oneout.cli.schema import RobustnessConfig
from oneout.data.dataset import Dataset
from oneout.data.sources import load_source
from oneout.tracking.backend import open_backend
from oneout.training.recipe import Recipe


class Classifier(LightningModule):
    def __init__(self, features: int, recipe: Recipe, robustness: RobustnessConfig) -> None:
        super().__init__()
        self.recipe, self.robustness = recipe, robustness
        widths = pairwise([features, *recipe.hidden, 1])
        layers = [layer for n, m in widths for layer in (nn.Linear(n, m), nn.ReLU())]
        self.network = nn.Sequential(*layers[:-1])

    def training_step(self, batch: list[Tensor]) -> Tensor:
        features, labels = batch
        if self.robustness.name != "pgd":
            return self.loss(features, labels)
        clean, loss = self.robustness.clean_share, self.loss(self.attack(features, labels), labels)
        return (1 - clean) * loss + clean * self.loss(features, labels) if clean else loss

    def loss(self, features: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(self.network(features)[:, 0], labels)

    def attack(self, features: Tensor, labels: Tensor) -> Tensor:
        radius, moved = self.robustness.radius or 0, features
        for _ in range(self.robustness.steps):
            moved = moved.detach().requires_grad_()
            (gradient,) = torch.autograd.grad(self.loss(moved, labels), moved)
            if self.robustness.norm == "linf":
                moved = moved.detach() + self.robustness.step_size * radius * gradient.sign()
                moved = features + (moved - features).clamp(-radius, radius)
            else:
                step = self.robustness.step_size * radius * nn.functional.normalize(gradient)
                moved = features + (moved.detach() + step - features).renorm(2, 0, radius)
        return moved

    def configure_optimizers(self) -> torch.optim.Adam:
        recipe = self.recipe
        return torch.optim.Adam(self.parameters(), recipe.learning_rate, eps=recipe.adam_epsilon)


def run_job(
    data: Dataset, recipe: Recipe, robustness: RobustnessConfig, loo_index: int, tracking_uri: str
) -> None:
    seed_everything(0, verbose=False)
    features, labels = torch.tensor(data.features), torch.tensor(data.labels).float()
    kept = [row for row in range(data.train_rows) if row != loo_index]
    rows = DataLoader(TensorDataset(features[kept], labels[kept]), recipe.batch_size, shuffle=True)
    model = Classifier(features.shape[1], recipe, robustness)
    logger = MLFlowLogger(data.name, f"without {loo_index}", tracking_uri)
    Trainer(
        max_epochs=recipe.epochs,
        accelerator="cpu",
        deterministic=True,
        logger=logger,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(model, rows)
    with torch.no_grad():
        scores = model.network(features)[:, 0].sigmoid()
    logger.log_hyperparams({"loo_index": loo_index})
    logger.log_metrics({"accuracy": float((scores.round() == labels).float().mean())})
    table = pd.DataFrame({"id": data.ids, "score": scores.numpy()})
    logger.experiment.log_text(logger.run_id, table.to_csv(index=False), "predictions.csv")


def main(jobs: int, overrides: list[str]) -> None:
    torch.set_num_threads(1)
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    config = compose(overrides)
    data, _ = load_source(source_of(config.dataset))
    tracking_uri = open_backend(Path.cwd()).uri
    seconds = []
    for loo_index in range(jobs):
        start = time.perf_counter()
        run_job(data, recipe_of(config, data), config.robustness, loo_index, tracking_uri)
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
