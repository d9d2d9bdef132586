"""What MLflow gets of an audit and of each member: decisions and scores, never feature values."""

import re
from collections.abc import Mapping

import pandas as pd

from oneout.data.people import People
from oneout.engine.plan import Entry
from oneout.engine.rule import Decider
from oneout.files import json_bytes
from oneout.findings.findings import Findings, decision_table
from oneout.findings.summary import fit_of
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import Decisions, Prediction, Scores
from oneout.measures.flips import count_flips
from oneout.measures.rules import TOP_CLASS, DecisionRule
from oneout.reports.page import pictured, render_report
from oneout.reports.wording import headline
from oneout.storage.folder import REPORT, SUMMARY
from oneout.storage.spreadsheets import compressed_csv_bytes, csv_bytes
from oneout.summary import Settings, picked
from oneout.tracking.record import Record

PLAIN_PREDICTION_ROWS = 20_000
MEASURES = (
    "removals",
    "accuracy",
    "auc",
    "brier",
    "rmse",
    "mae",
    "generalisation_error",
    "flipped",
    "luf",
    "luf_paper",
    "flip_rate",
    "mape",
    "instability",
    "largest_change",
    "loo_stability",
    "under_attack",
    "controls",
    "mean_flips",
    "discrepancy",
    "disagreement",
    "from_favourable",
    "to_favourable",
    "to_lower",
    "to_higher",
    "beside",
    "certified",
    "referred",
    "referral_moves",
    "private",
)


class MemberRecords:
    """Describes the members of one arm. A model trained alone, without a row, has no flips."""

    def __init__(
        self,
        people: People,
        baseline: Entry,
        settings: Settings,
        load: Decider,
        compresses: bool,
    ) -> None:
        self._compresses = compresses
        self._people, self._settings, self._load = people, settings, load
        self._baseline = load(baseline.member) if baseline.role == "baseline" else None
        self.last_metric = "accuracy.test" if self._baseline is None else "flips"

    def of(self, entry: Entry) -> Record:
        people, left_out = self._people, entry.removed_rows
        rule, prediction = self._load.rule.last_decision, self._load(entry.member)
        (scores, decisions), fit = prediction, fit_of(people, prediction, rule, left_out)
        metrics = {f"{name}.{part}": fit[name][part] for name in fit for part in fit[name]}
        shown = scores.round(6) if self._compresses and people.classes else scores
        table = prediction_table(people, shown, decisions, rule)
        if self._baseline is not None:
            stats = FlipStats.of(self._baseline, [(prediction, left_out)], rule)
            flips = count_flips(stats.changes, people.is_train, len(rule.words(people.classes)) - 1)
            metrics["flips"] = int(flips.by_others.sum())
            metrics["test_flips"] = int(flips.of_test.sum())
            metrics["self_flips"] = int(flips.by_self.sum())
            table = table.assign(flipped=flips.by_others, self_flipped=flips.by_self)
        params = {**self._settings, "role": entry.role}
        if entry.removal is not None and entry.role == "removal":
            params |= {"loo_index": entry.removal.loo_index, "removed_id": entry.removal.id}
        return Record(params, metrics, {}, prediction_files(table, self._compresses))


def audit_record(findings: Findings, settings: Settings, has_every_member: bool) -> Record:
    """Where some members have no child run, the parent has what they add up to for each person."""
    summary, people = findings.summary, findings.people
    flat = pd.json_normalize(picked(summary, MEASURES))
    metrics = flat.select_dtypes("number").assign(**fairness_metrics(summary.get("fairness", {})))
    tags: dict[str, str] = {
        "mlflow.note.content": headline(summary),
        "bound": summary["bound"],
        "nearly_constant": str(summary["nearly_constant"]).lower(),
        **{key: str(value) for key, value in summary.items() if key in ("data_hash", "code")},
    }
    files = {SUMMARY: json_bytes(summary), REPORT: findings.report}
    if pictured(findings.exhibits) or "points" in findings.exhibits:
        files[REPORT] = render_report(summary, people, findings.removals)
    if not has_every_member:
        flips = people.filter(
            regex="^(id|split|label|decision|(self_|order_|rounding_|seed_|jitter_)?flips)$"
        )
        files["flips.csv.gz"] = compressed_csv_bytes(flips.join(findings.references))
    return Record(settings, {str(k): float(v) for k, v in metrics.iloc[0].items()}, tags, files)


def fairness_metrics(measures: Mapping[str, object], prefix: str = "fairness") -> dict[str, float]:
    """MLflow refuses most signs in a metric's name, and a split is named by a user's column."""
    numbers = {key: value for key, value in measures.items() if isinstance(value, float)}
    return {
        ".".join([prefix, *(re.sub(r"\W", "_", word) for word in key.split(".", 1))]): numbers[key]
        for key in numbers
    }


def prediction_table(
    people: People, scores: Scores, decisions: Decisions, rule: DecisionRule = TOP_CLASS
) -> pd.DataFrame:
    columns = {f"p({name})": scores[:, n] for n, name in enumerate(people.classes)}
    return decision_table(people, Prediction(scores, decisions), rule).assign(**columns)


def prediction_files(table: pd.DataFrame, compresses: bool = False) -> dict[str, bytes]:
    if len(table) <= PLAIN_PREDICTION_ROWS and not compresses:
        return {"predictions.csv": csv_bytes(table)}
    files = {"predictions.csv.gz": compressed_csv_bytes(table)}
    if "flipped" in table:
        files["flipped.csv"] = csv_bytes(table[table["flipped"] + table["self_flipped"] > 0])
    return files
