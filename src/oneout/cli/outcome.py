"""What the terminal shows at the end of a sweep or an audit."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from oneout.reports.reading import readings
from oneout.reports.remedies import next_step
from oneout.reports.wording import Summary, evidence, flip_sentence, headline, percent
from oneout.studies.stored.folder import REPORT
from oneout.studies.sweep.filing import Filing
from oneout.studies.sweep.run import Outcome

MOST_LISTED = 10
"""In a larger sweep, models that were trained alone appear only in the comparison."""


def print_outcome(filings: Sequence[Filing], outcome: Outcome) -> None:
    for filing, summary, run_id in zip(filings, outcome.summaries, outcome.run_ids, strict=True):
        if not summary["removals"] and len(filings) > MOST_LISTED:
            continue
        accuracy = f" Test accuracy is {percent(summary['accuracy']['test'])}."
        lines = [
            headline(summary),
            *(
                [flip_sentence(summary)]
                if summary["nearly_constant"] and summary["removals"]
                else []
            ),
            evidence(summary) + (accuracy if summary["removals"] else ""),
            *readings(summary),
            *([f"MLflow model: runs:/{run_id}/model"] if filing.publishes(summary) else []),
            *(
                [_advice(summary, filing.folder)]
                if summary["removals"] and len(filings) == 1
                else []
            ),
            f"Report: {filing.folder / REPORT}",
        ]
        print(*([f"[{filing.label}]", *lines, ""] if len(filings) > 1 else lines), sep="\n")
    if outcome.comparison is not None:
        print(f"Comparison: {outcome.comparison}")
    print_counts(outcome.trained, outcome.reused)


def _advice(summary: Summary, folder: Path) -> str:
    advice, command = next_step(summary)
    return (
        f"{advice} {command.replace('score FOLDER', f'score {shlex.quote(str(folder))}')}".strip()
    )


def print_counts(trained: int, reused: int) -> None:
    print(f"trained {trained}, reused {reused}")
