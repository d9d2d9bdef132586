"""The figures of Black and Fredrikson (2021): their Table 2, and the LUF that their text gives."""

from collections.abc import Mapping
from typing import Any

METHODS = ("none", "pgd", "trades", "smoothing", "linear")
# Test accuracy and generalisation error, in the order of METHODS.
TABLE_2: dict[str, list[tuple[float, float] | None]] = {
    "german": [(0.75, 0.25), (0.74, 0.22), (0.745, 0.253), (0.755, 0.245), (0.745, 0.0175)],
    "adult": [(0.8418, 0.0344), (0.8226, -0.0019), (0.8322, 0.0845), (0.839, 0.018), (0.84, 0)],
    "seizure": [(0.9736, 0.0264), (0.977, 0), (0.9672, 0.0083), (0.9754, 0.0246), (0.8113, 0.0043)],
    "fashion_mnist": [
        (0.9111, 0.0211),
        (0.7876, 0.0099),
        (0.9016, 0.07),
        (0.8678, 0.0269),
        (0.8368, 0.0145),
    ],
    "lfw": [(0.8695, 0.0597), None, None, None, (0.579, -0.0755)],
    "lfw_static": [(0.76, 0.22), None, None, None, None],
}
# The share, and the paper's words for it.
LUF = {
    ("german", "none"): (0.07, "about 7%"),
    ("adult", "none"): (0.1, "about 10%"),
    ("adult", "pgd"): (0.25, "about 25%"),
    ("seizure", "none"): (0.035, "3–4%"),
    ("fashion_mnist", "none"): (0.07, "6–8%"),
    ("lfw", "none"): (0.77, "about 77%"),
    ("lfw_static", "none"): (0.69, "about 69%"),
}


def published_for(settings: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return what the paper gives for this data set, model and method, if anything."""
    data = settings["dataset"] + ("_static" if settings.get("dataset.pairs") == "static" else "")
    method = settings.get("robustness")
    if (settings["model"], method) == ("linear", "none"):
        method = "linear"
    elif settings["model"] != "deep":
        return None
    if (
        data not in TABLE_2
        or method not in METHODS
        or {"dataset.loader", "fairness", "remedy"} & set(settings)
    ):
        return None
    if (cell := TABLE_2[data][METHODS.index(method)]) is None:
        return None
    return {
        "accuracy": cell[0],
        "generalisation_error": cell[1],
        "luf_paper": LUF[data, method][1] if (data, method) in LUF else None,
    }
