"""What the terminal shows at the end of a sweep or an audit."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from oneout.formatting import percent
from oneout.reports.reading import readings
from oneout.reports.remedies import next_step
from oneout.reports.wording import Summary, evidence, flip_sentence, headline, is_overshadowed
from oneout.runner.filing import Filing
from oneout.runner.run import Swept
from oneout.storage.folder import REPORT

MOST_LISTED = 10
"""In a larger sweep, models that were trained alone appear only in the comparison."""


def print_sweep(filings: Sequence[Filing], swept: Swept) -> None:
    for filing, summary, model in zip(filings, swept.summaries, swept.models, strict=True):
        if not summary["removals"] and len(filings) > MOST_LISTED:
            continue
        lines = _findings(summary)
        if model is not None:
            lines.append(f"MLflow model: {model}")
        if summary["removals"] and len(filings) == 1:
            lines.append(_advice(summary, filing.folder))
        lines.append(f"Report: {filing.folder / REPORT}")
        print(*([f"[{filing.label}]", *lines, ""] if len(filings) > 1 else lines), sep="\n")
    if swept.comparison is not None:
        print(f"Comparison: {swept.comparison}")


def _findings(summary: Summary) -> list[str]:
    if not summary["removals"]:
        return [headline(summary), evidence(summary), *readings(summary)]
    flips = [flip_sentence(summary)] if is_overshadowed(summary) else []
    accuracy = f"Test accuracy is {percent(summary['accuracy']['test'])}."
    return [headline(summary), *flips, f"{evidence(summary)} {accuracy}", *readings(summary)]


def _advice(summary: Summary, folder: Path) -> str:
    advice, command = next_step(summary)
    return (
        f"{advice} {command.replace('score FOLDER', f'score {shlex.quote(str(folder))}')}".strip()
    )
