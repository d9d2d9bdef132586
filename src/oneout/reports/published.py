"""The figures of Black and Fredrikson (2021): their Table 2, and the LUF that their text gives."""

from oneout.compared import Published
from oneout.summary import Settings

# Test accuracy and generalisation error, by the data set and the robustness, or `linear`.
TABLE_2 = {
    ("german", "none"): (0.75, 0.25),
    ("german", "pgd"): (0.74, 0.22),
    ("german", "trades"): (0.745, 0.253),
    ("german", "smoothing"): (0.755, 0.245),
    ("german", "linear"): (0.745, 0.0175),
    ("adult", "none"): (0.8418, 0.0344),
    ("adult", "pgd"): (0.8226, -0.0019),
    ("adult", "trades"): (0.8322, 0.0845),
    ("adult", "smoothing"): (0.839, 0.018),
    ("adult", "linear"): (0.84, 0),
    ("seizure", "none"): (0.9736, 0.0264),
    ("seizure", "pgd"): (0.977, 0),
    ("seizure", "trades"): (0.9672, 0.0083),
    ("seizure", "smoothing"): (0.9754, 0.0246),
    ("seizure", "linear"): (0.8113, 0.0043),
    ("fashion_mnist", "none"): (0.9111, 0.0211),
    ("fashion_mnist", "pgd"): (0.7876, 0.0099),
    ("fashion_mnist", "trades"): (0.9016, 0.07),
    ("fashion_mnist", "smoothing"): (0.8678, 0.0269),
    ("fashion_mnist", "linear"): (0.8368, 0.0145),
    ("lfw", "none"): (0.8695, 0.0597),
    ("lfw", "linear"): (0.579, -0.0755),
    ("lfw_static", "none"): (0.76, 0.22),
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


def published_for(settings: Settings) -> Published | None:
    """Return what the paper gives for this data set, model and method, if anything."""
    data = str(settings["dataset"]) + (
        "_static" if settings.get("dataset.pairs") == "static" else ""
    )
    method = str(settings.get("robustness", ""))
    if (settings["model"], method) == ("linear", "none"):
        method = "linear"
    elif settings["model"] != "deep":
        return None
    cell = TABLE_2.get((data, method))
    if cell is None or {"dataset.loader", "fairness", "remedy"} & set(settings):
        return None
    return {
        "accuracy": cell[0],
        "generalisation_error": cell[1],
        "luf_paper": LUF[data, method][1] if (data, method) in LUF else None,
    }
