"""What a run says of --time: what it did, or that the table seems to call for it."""

import shlex
from contextlib import suppress

from oneout.data.tables.loading import Table, with_target
from oneout.data.tables.splitting import latest_rows
from oneout.data.tables.times import sorted_dates
from oneout.errors import InputError


def time_notes(table: Table, test_share: float) -> list[str]:
    """No note quotes a cell."""
    roles, features = table.roles, [column.name for column in table.columns.features]
    if (name := roles.time) is None:
        return _suggestion(table, features, test_share)
    who = "people whose last rows are latest" if roles.id else "latest rows"
    use = "It is a feature too." if name in features else "It is no feature."
    return [f"Held out: the {who} by {name}. {use}"]


def _suggestion(table: Table, features: list[str], test_share: float) -> list[str]:
    if table.source is None or table.cells is None or table.source.test is not None:
        return []
    cells, _ = with_target(table.cells[0], table.roles)
    names = [name for name in [*features, *table.columns.left_out] if [name] != features]
    for name, times in sorted_dates(cells, names, table.source.form, table.precedent):
        with suppress(InputError):
            # In a panel, nearly everyone's last row is among the latest.
            if latest_rows(table.data, times, test_share).mean() > max(0.5, test_share):
                continue
            return [
                f"The rows are sorted by {name}, and a random split hides any drift. To test on "
                f"the latest rows, pass --time {shlex.quote(name)}."
            ]
    return []
