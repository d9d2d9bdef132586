"""The members that one audit needs, and the part that each plays."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from oneout.data.dataset import Dataset
from oneout.data.people import Removal
from oneout.errors import InputError
from oneout.members import Control, Member

CONTROL_MEMBERS = 100


@dataclass(frozen=True)
class Entry:
    """A member under the name that users see. Its role is `baseline`, `removal` or a control."""

    name: str
    role: str
    member: Member
    removal: Removal | None = None

    @property
    def removed_rows(self) -> tuple[int, ...]:
        """The scored rows of the person who is left out."""
        return self.removal.rows if self.removal else ()


@dataclass(frozen=True)
class Plan:
    """A baseline, and the members whose decisions are compared with it.

    One model that is trained alone, without a row, takes the baseline's place.
    """

    baseline: Entry
    removals: tuple[Entry, ...] = ()
    controls: dict[Control, tuple[Entry, ...]] = field(default_factory=dict)

    @property
    def entries(self) -> list[Entry]:
        controls = [entry for entries in self.controls.values() for entry in entries]
        return [self.baseline, *self.removals, *controls]


def plan_audit(
    data: Dataset, seed: int, loo_indices: Iterable[int], controls: Iterable[Control] = ()
) -> Plan:
    """Plan the baseline, one member for each removal, and as many for each control, up to 100."""
    baseline = _entry(data, seed, None)
    removals = tuple(_entry(data, seed, index) for index in sorted(set(loo_indices)))
    disturbed = {
        control: tuple(
            Entry(f"{control} control {n}", control.value, baseline.member.disturbed(control, n))
            for n in range(min(len(removals), CONTROL_MEMBERS))
        )
        for control in controls
    }
    return Plan(baseline, removals, disturbed)


def plan_one_model(data: Dataset, seed: int, loo_index: int | None) -> Plan:
    return Plan(_entry(data, seed, loo_index))


def _entry(data: Dataset, seed: int, loo_index: int | None) -> Entry:
    if loo_index is None:
        return Entry("baseline", "baseline", Member(seed))
    if not 0 <= loo_index < data.possible_removals:
        raise InputError(
            f"loo_index must be from 0 to {data.possible_removals - 1}, as {data.name} has "
            f"{data.possible_removals:,} possible removals; got {loo_index}."
        )
    member = Member(seed, data.rows_of(loo_index))
    return Entry(f"without {loo_index}", "removal", member, data.removal(loo_index))
