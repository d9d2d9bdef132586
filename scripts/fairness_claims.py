"""The claims of Islam, Pan and Foulds's *Can We Obtain Fairness For Free?*, and their tests."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from oneout.reports.fairness_wording import is_fairer, is_free
from oneout.selection import FairnessSelection

from claims import Claim, Finding
from summaries import NotRunError, Summary, search

PUBLIC = ("compas", "adult", "bank")
PENALTIES = ("differential", "adversarial")
NONE_SELECTED = Finding("none selected", "paper", False)


def _largest(stage: str, data: str) -> Summary:
    """Return the full search, which holds the stage-wise one, or else that alone."""
    try:
        return search("fairness", stage.format(data, "full"))
    except NotRunError:
        return search("fairness", stage.format(data, "stagewise"))


def _many(stage: str, data: str) -> Finding:
    found = search("fairness", stage.format(data, "full"))
    counts = found["qualified"]
    figures = (
        f"{counts['fair']} of {found['candidates']['fair']}; of the controls, {counts['control']}"
    )
    return Finding(figures, "paper", counts["fair"] >= 10)


def _some(stage: str, data: str) -> Finding:
    chosen = _largest(stage, data)["stagewise"]
    return Finding("none" if chosen is None else f"λ = {chosen['weight']:g}", "paper", bool(chosen))


def _lasts(stage: str, data: str) -> Finding:
    if (found := _largest(stage, data))["selected"] is None:
        return NONE_SELECTED
    before, after = (found[name]["test"]["epsilon"] for name in ("typical", "selected"))
    ends = " to ".join(f"{end:+.2f}" for end in found["intervals"]["selected - typical"]["epsilon"])
    typed = cast(FairnessSelection, found)
    lasts = is_fairer(typed, "typical") and is_fairer(typed, "control") and is_free(typed)
    return Finding(f"ε {after - before:+.2f} ({ends})".replace("-", "−"), "paper", lasts)


def _overfits_less(stage: str, data: str) -> Finding:
    curves = _largest(stage, data)["curves"]
    without, penalised = (
        curves[n]["dev"]["loss"][-1] - curves[n]["train"]["loss"][-1] for n in ("without", "with")
    )
    figures = f"{penalised:.4f} against {without:.4f}".replace("-", "−")
    return Finding(figures, "paper", penalised < without)


def _shared_out(stage: str, data: str) -> Finding:
    if (found := _largest(stage, data))["selected"] is None:
        return NONE_SELECTED
    changes = [g["selected"]["errors"] - g["typical"]["errors"] for g in found["groups"]]
    more, fewer = (sum(max(sign * change, 0) for change in changes) for sign in (1, -1))
    figures = f"{more} more errors in some groups, {fewer} fewer in others"
    return Finding(figures, "paper", min(more, fewer) > 0)


def _claims(penalty: str, data: Sequence[str], ending: str = "") -> list[Claim]:
    """A stage's name has a place for the data set, and one for the strategy."""
    stage = f"{{}}-{penalty}-{{}}{ending}"

    def claim(text: str, published: str, find: Callable[[str, str], Finding]) -> Claim:
        return Claim(f"{penalty.capitalize()}: {text}", data, published, partial(find, stage))

    shared_out = claim("an equally accurate model shares errors out anew", "it can", _shared_out)
    many = claim("a full search finds many that are fairer for free [10]", "many", _many)
    return [
        many._replace(data=["compas"]) if ending else many,
        claim("a stage-wise search finds one", "a few", _some),
        claim("the gain is real [beyond luck on the test rows]", "often", _lasts),
        claim("it reduces overfitting [dev less training loss]", "it does", _overfits_less),
        shared_out._replace(data=["compas"]),
    ]


FAIRNESS = [claim for name in PENALTIES for claim in _claims(name, (*PUBLIC, "health"))]
AWARE = [claim for name in PENALTIES for claim in _claims(name, PUBLIC, "-aware")]
