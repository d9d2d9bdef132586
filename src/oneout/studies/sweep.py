"""A sweep: train what the store lacks, log every member, and write each audit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from oneout.engine.pool import Resources, training
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack
from oneout.engine.store import Store
from oneout.errors import OneoutError
from oneout.members import Member
from oneout.studies.folder import check_free
from oneout.studies.index import check_index, write_index
from oneout.studies.request import Outcome, Progress, Request


def run_sweep(
    requests: Sequence[Request], resources: Resources, workspace: Path, progress: Progress
) -> Outcome:
    """Make every audit. The store, and by default MLflow's database, lie in `workspace`."""
    for request in requests:
        check_free(request.folder)
    output_dirs = {request.folder.parent for request in requests}
    for output_dir in output_dirs:
        check_index(output_dir)
    store, wanted = Store(workspace / ".oneout"), _members(requests)
    with store.reserved(wanted, progress.waiting):
        missing = {
            setting: [member for member in members if not store.has(setting, member)]
            for setting, members in wanted.items()
        }
        trained = sum(map(len, missing.values()))
        progress.start(trained)
        try:
            with training(missing, store, resources, progress.advance) as stacks:
                summaries = _follow(requests, missing, stacks, store, workspace)
        finally:
            for output_dir in filter(Path.exists, output_dirs):
                write_index(output_dir)
    return Outcome(summaries, trained, sum(map(len, wanted.values())) - trained)


def _members(requests: Sequence[Request]) -> dict[Setting, list[Member]]:
    """Pool the requests' members, so that seeds share stacks and nothing trains twice."""
    wanted: dict[Setting, list[Member]] = defaultdict(list)
    for request in requests:
        wanted[request.setting] += [entry.member for entry in request.plan.entries]
    return {setting: list(dict.fromkeys(members)) for setting, members in wanted.items()}


def _follow(
    requests: Sequence[Request],
    missing: Mapping[Setting, Sequence[Member]],
    stacks: Iterator[Stack],
    store: Store,
    workspace: Path,
) -> list[dict[str, Any]]:
    # MLflow takes seconds to import, which here pass while the workers import torch.
    from oneout.studies.ledger import Ledger
    from oneout.tracking.backend import open_backend

    backend = open_backend(workspace)
    ledgers = [Ledger(request, store, backend) for request in requests]
    awaited = {setting: set(members) for setting, members in missing.items()}
    try:
        for ledger in ledgers:
            ledger.catch_up(awaited[ledger.request.setting])
        for stack in stacks:
            awaited[stack.setting] -= set(stack.members)
            for ledger in ledgers:
                if ledger.request.setting == stack.setting:
                    ledger.catch_up(awaited[stack.setting])
    except BaseException as stop:
        with suppress(OneoutError):
            for ledger in ledgers:
                ledger.abandon("FAILED" if isinstance(stop, Exception) else "KILLED")
        raise
    return [ledger.summary for ledger in ledgers if ledger.summary is not None]
