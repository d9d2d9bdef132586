"""Which column plays which part in an audit."""

from dataclasses import dataclass, field

from oneout.data.tables import limits
from oneout.data.tables.cells import Cells
from oneout.data.tables.kinds import Column, kind_of, reason_to_leave_out
from oneout.data.tables.words import as_category, in_order
from oneout.errors import InputError


@dataclass(frozen=True)
class Roles:
    """The roles that a user gives to columns. If `features` names any, only those are features.

    Columns in `keep` are features whatever they look like, and skip the target leakage check.
    """

    target: str
    id: str | None = None
    groups: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    weight: str | None = None
    time: str | None = None
    is_amount: bool = False
    cohort: str | None = None

    @property
    def named(self) -> list[str]:
        return [self.target, *([self.id] if self.id else []), *self.groups, *self.features]

    def found_in(self, cells: Cells) -> "Roles":
        """Return the roles with each name as the table spells it."""

        def find(names: tuple[str, ...], flag: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(cells.find(name, flag) for name in names))

        found = Roles(
            cells.find(self.target, "--target"),
            None if self.id is None else cells.find(self.id, "--id"),
            find(self.groups, "--group"),
            find(self.features, "--feature"),
            find(self.drop, "--drop"),
            find(self.categories, "--category"),
            find(self.keep, "--keep"),
            None if self.weight is None else cells.find(self.weight, "--weight"),
            None if self.time is None else cells.find(self.time, "--time"),
            self.is_amount,
            None if self.cohort is None else cells.find(self.cohort, "--remove-by"),
        )
        others = (
            found.cohort,
            found.id,
            found.weight,
            found.time,
            *found.groups,
            *found.features,
            *found.keep,
        )
        if found.target in others:
            raise InputError(f"{found.target} is the target, so it can play no other part.")
        if both := sorted(set(found.features) & set(found.drop)):
            raise InputError(f"{both[0]} is named by both --feature and --drop.")
        for name in filter(found.excludes, found.keep):
            raise InputError(f"--keep names {name}, which is no feature: {found.excludes(name)}.")
        limits.check("The command", len(found.groups), limits.GROUP_COLUMNS, "--group columns")
        return found

    def excludes(self, name: str) -> str | None:
        """Say which of the user's flags keeps a column from being a feature, if one does."""
        reasons: dict[str | None, str] = {
            None if self.time in self.keep else self.time: "it is the --time",
            **dict.fromkeys(self.drop, "--drop names it"),
            **dict.fromkeys(self.groups, "it is a --group"),
            self.weight: "it is the --weight",
            self.id: "it is the --id",
        }
        if name in self.features:
            return None
        return reasons.get(name, "--feature does not name it" if self.features else None)

    def insists_on(self, name: str) -> bool:
        return name in self.features + self.categories + self.keep


@dataclass(frozen=True)
class Columns:
    """The features, and the reason why each other column is not one."""

    features: list[Column] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def choose_columns(cells: Cells, roles: Roles) -> Columns:
    columns = Columns()
    for name in cells.table.columns.drop(roles.target):
        if (reason := roles.excludes(name)) is None:
            column = cells.table[name]
            kind = "category" if name in roles.categories else kind_of(column, name)
            if not roles.insists_on(name):
                reason = reason_to_leave_out(name, column, kind)
        if reason is not None:
            columns.left_out[name] = reason
        elif kind == "category":
            levels = in_order(as_category(column))
            limits.check(f"The column {name}", len(levels), limits.CATEGORIES, "categories")
            columns.features.append(Column(name, kind, levels))
        else:
            columns.features.append(Column(name, kind))
    if not columns.features:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in columns.left_out.items())
        raise InputError(f"{cells.source} has no column to learn from ({reasons or 'no others'}).")
    return columns
