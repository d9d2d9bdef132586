"""What MLflow gets of an audit and of each member: decisions and scores, never feature values."""

import gzip
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from oneout.data.dataset import Dataset
from oneout.engine.plan import Entry
from oneout.learners.protocol import Scores
from oneout.measures.decisions import Decisions, decide
from oneout.measures.flips import count_flips
from oneout.reports.wording import headline
from oneout.studies.audit import accuracy, decision_table
from oneout.studies.folder import REPORT, SUMMARY
from oneout.studies.spreadsheets import csv_bytes
from oneout.tracking.runs import Record

PLAIN_PREDICTION_ROWS = 20_000
MEASURES = (
    "removals",
    "accuracy",
    "generalisation_error",
    "flipped",
    "luf",
    "luf_paper",
    "controls",
    "mean_flips",
)


def member_record(
    data: Dataset,
    settings: Mapping[str, Any],
    entry: Entry,
    scores: Scores,
    baseline: Decisions | None,
) -> Record:
    """Describe one member. With no baseline to compare it with, it has no flips."""
    decisions = decide(scores)
    metrics = {f"accuracy.{k}": v for k, v in accuracy(data, entry.member, decisions).items()}
    table = decision_table(data, decisions)
    for column, name in enumerate(data.classes):
        table[f"p({name})"] = scores[:, column]
    if baseline is not None:
        flips = count_flips(baseline, [(decisions, entry.member.left_out)], data.is_train)
        metrics["flips"] = int(flips.by_others.sum())
        metrics["test_flips"] = int(flips.of_test.sum())
        metrics["self_flips"] = int(flips.by_self.sum())
        table = table.assign(flipped=flips.by_others, self_flipped=flips.by_self)
    params = {**settings, "role": entry.role}
    if entry.loo_index is not None:
        params |= {"loo_index": entry.loo_index, "removed_id": data.ids[entry.member.left_out[0]]}
    return Record(params, metrics, {}, _prediction_files(table))


def audit_record(summary: Mapping[str, Any], settings: Mapping[str, Any], folder: Path) -> Record:
    metrics = pd.json_normalize({key: summary[key] for key in MEASURES if key in summary})
    tags = {
        "mlflow.note.content": headline(summary),
        "bound": summary["bound"],
        "nearly_constant": str(summary["nearly_constant"]).lower(),
        "data_hash": summary["data_hash"],
    }
    files = {name: (folder / name).read_bytes() for name in (SUMMARY, REPORT)}
    return Record(settings, {str(k): float(v) for k, v in metrics.iloc[0].items()}, tags, files)


def _prediction_files(table: pd.DataFrame) -> dict[str, bytes]:
    if len(table) <= PLAIN_PREDICTION_ROWS:
        return {"predictions.csv": csv_bytes(table)}
    files = {"predictions.csv.gz": gzip.compress(csv_bytes(table), compresslevel=3, mtime=0)}
    if "flipped" in table:
        files["flipped.csv"] = csv_bytes(table[table["flipped"] + table["self_flipped"] > 0])
    return files
