"""The claims of Islam, Pan and Foulds's *Can We Obtain Fairness For Free?*, and their tests."""

from collections.abc import Callable
from functools import partial

from oneout.reports.fairness_wording import is_fairer, is_free

from claims import Claim, Finding
from summaries import NotRunError, Summary, search

DATA = ("compas", "adult", "bank", "health")
NONE_SELECTED = Finding("none selected", "paper", False)


def _largest(penalty: str, data: str) -> Summary:
    """Return the full search, which holds the stage-wise one, or else that alone."""
    try:
        return search("fairness", f"{data}-{penalty}-full")
    except NotRunError:
        return search("fairness", f"{data}-{penalty}-stagewise")


def _many(penalty: str, data: str) -> Finding:
    found = search("fairness", f"{data}-{penalty}-full")
    counts = found["qualified"]
    figures = (
        f"{counts['fair']} of {found['candidates']['fair']}; of the controls, {counts['control']}"
    )
    return Finding(figures, "paper", counts["fair"] >= 10)


def _some(penalty: str, data: str) -> Finding:
    chosen = _largest(penalty, data)["stagewise"]
    return Finding("none" if chosen is None else f"λ = {chosen['weight']:g}", "paper", bool(chosen))


def _lasts(penalty: str, data: str) -> Finding:
    if (found := _largest(penalty, data))["selected"] is None:
        return NONE_SELECTED
    before, after = (found[name]["test"]["epsilon"] for name in ("typical", "selected"))
    ends = " to ".join(f"{end:+.2f}" for end in found["intervals"]["selected - typical"]["epsilon"])
    lasts = is_fairer(found, "typical") and is_fairer(found, "control") and is_free(found)
    return Finding(f"ε {after - before:+.2f} ({ends})".replace("-", "−"), "paper", lasts)


def _overfits_less(penalty: str, data: str) -> Finding:
    curves = _largest(penalty, data)["curves"]
    without, penalised = (
        curves[n]["dev"]["loss"][-1] - curves[n]["train"]["loss"][-1] for n in ("without", "with")
    )
    figures = f"{penalised:.4f} against {without:.4f}".replace("-", "−")
    return Finding(figures, "paper", penalised < without)


def _shared_out(penalty: str, data: str) -> Finding:
    if (found := _largest(penalty, data))["selected"] is None:
        return NONE_SELECTED
    changes = [g["selected"]["errors"] - g["typical"]["errors"] for g in found["groups"]]
    more, fewer = (sum(max(sign * change, 0) for change in changes) for sign in (1, -1))
    figures = f"{more} more errors in some groups, {fewer} fewer in others"
    return Finding(figures, "paper", min(more, fewer) > 0)


def _claims(penalty: str) -> list[Claim]:
    def claim(text: str, published: str, find: Callable[[str, str], Finding]) -> Claim:
        return Claim(f"{penalty.capitalize()}: {text}", DATA, published, partial(find, penalty))

    shared_out = claim("an equally accurate model shares errors out anew", "it can", _shared_out)
    return [
        claim("a full search finds many that are fairer for free [10]", "many", _many),
        claim("a stage-wise search finds one", "a few", _some),
        claim("the gain is real [beyond luck on the test rows]", "often", _lasts),
        claim("it reduces overfitting [dev less training loss]", "it does", _overfits_less),
        shared_out._replace(data=["compas"]),
    ]


FAIRNESS = [*_claims("differential"), *_claims("adversarial")]
