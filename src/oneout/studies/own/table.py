"""The audit of a user's file: what it says beforehand, and what it keeps."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from oneout.data.tables.leaks import giveaways
from oneout.data.tables.loading import Table
from oneout.engine.store import Store
from oneout.errors import InputError
from oneout.reports.columns import column_lines, giveaway_sentence
from oneout.studies.sweep.filing import Filing
from oneout.studies.stored.folder import MODELS
from oneout.studies.stored.index import folder_name
from oneout.studies.stored.origin import write_origin
from oneout.studies.own.model import Prepared
from oneout.studies.progress import Progress
from oneout.studies.serving.models import save_models


@dataclass(frozen=True)
class Destination:
    """The audit goes to `out`, or else to a folder of its own in `output_dir`.

    `origin` is the command, kept in the folder so that a flip can be replayed.
    """

    out: Path | None
    output_dir: Path
    logs_model: bool
    origin: Mapping[str, Any]


def describe_columns(table: Table, progress: Progress) -> dict[str, Any]:
    """Say which columns are used and which give the target away, and return the same facts."""
    data, train = table.data, np.arange(table.data.train_rows)
    columns = {
        "target": table.roles.target,
        "features": {column.name: column.kind for column in table.selection.features},
        "left_out": table.selection.left_out,
        "giveaways": giveaways(data.take(train), data.labels[train]),
        "notes": table.notes,
    }
    sizes = [f"{name} ({np.sum(data.labels == k):,})" for k, name in enumerate(data.classes)]
    progress.say(
        f"{data.train_rows:,} rows to train on and {len(data.labels) - data.train_rows:,} to test; "
        f"{table.roles.target} is {' or '.join(sizes)}."
    )
    for line in column_lines(columns):
        progress.say(line)
    if columns["giveaways"]:
        progress.say(giveaway_sentence(columns))
    return columns


def filing_of(
    table: Table, columns: Mapping[str, Any], prepared: Prepared, destination: Destination
) -> Filing:
    request = replace(prepared.request, about={**prepared.request.about, "columns": columns})
    setting, settings = request.main.setting, request.settings
    if setting.keeps_models:
        _check_room(prepared)

    def attach(store: Store, folder: Path) -> None:
        write_origin(folder, destination.origin)
        if setting.keeps_models:
            save_models(folder / MODELS, table, prepared, store)

    return Filing(
        request,
        label=f"{settings['dataset']}, {settings['model']}, seed {settings['seed']}",
        folder=destination.out
        or destination.output_dir / folder_name(settings, setting.data.fingerprint),
        indexed=destination.out is None,
        attach=attach,
        logs_model=destination.logs_model,
    )


def _check_room(prepared: Prepared) -> None:
    """Each model lies once in the store and once in the audit's folder."""
    needed = 2 * prepared.pilot.model_bytes * (len(prepared.request.main.plan.removals) + 1)
    if needed > (free := shutil.disk_usage(Path.cwd()).free):
        raise InputError(
            f"Keeping the models would take {needed / 1e9:,.0f} GB, and {free / 1e9:,.0f} GB are "
            "free. Ask for fewer --removals, or pass keep_models=false."
        )
