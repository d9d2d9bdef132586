"""From the flags that name a perturbation to the fields of a spec, and back."""

from oneout.errors import InputError
from oneout.perturbations.base import Perturbation

FLAGS = ("remove_by", "remove", "add", "bootstrap")
KEYS = {"remove_by": "column", "remove": "file", "add": "file"}


def chosen_perturbation(flags: dict[str, object], removals: object) -> dict[str, object]:
    """A flag's value is its column or file, or True if a Python call has the values themselves."""
    given = [name for name in FLAGS if flags.get(name) is not None]
    if not given:
        return {}
    first, *others = (f"--{name.replace('_', '-')}" for name in given)
    if others:
        raise InputError(f"{first} and {others[0]} each say what changes. Give one of them.")
    name, value = given[0], flags[given[0]]
    if removals is not None and name != "remove_by":
        raise InputError(f"{first} takes the place of single removals, so it takes no --removals.")
    if name == "bootstrap":
        if not str(value).isdecimal() or not int(str(value)):
            raise InputError(f"--bootstrap needs a number of resamples, 1 or more; got {value}.")
        return {"perturbation": {"name": name}, "removals": str(value)}
    return {"perturbation": {"name": name} | ({} if value is True else {KEYS[name]: str(value)})}


def flags_of(perturbation: Perturbation, removals: object) -> dict[str, object]:
    if (name := perturbation.name) == "bootstrap":
        return {name: removals, "removals": None}
    return {name: getattr(perturbation, KEYS[name])} if name in KEYS else {}
