"""Whether an audit passed its gate, and the sentences that say why.

The verdict is read from the figures, so that a stored audit is held to today's standard of proof.
"""

from oneout.measures.limits import Bounds, Verdict, luf_bounds
from oneout.reports.columns import leak_flags
from oneout.reports.reading import agreement
from oneout.reports.wording import (
    assumption,
    certified_share,
    differs_from_fitted,
    keeps_removed_rows,
    leaks_of,
    perturbation_of,
    removals_tried,
)
from oneout.summary import Summary

Finding = tuple[Verdict, str]


def outcome(summary: Summary) -> Verdict | None:
    return Verdict.worst(each for each, _ in _findings(summary)) if "gate" in summary else None


def holds_back(summary: Summary) -> bool:
    """Whether there is a gate that the audit did not pass."""
    return outcome(summary) not in (None, Verdict.PASSED)


def verdict(summary: Summary) -> str:
    return f"Gate {outcome(summary)}: {reason(summary)}"


def reason(summary: Summary) -> str:
    result = outcome(summary)
    first, *others = [said for each, said in _findings(summary) if each == result]
    sentences = [first, *(said[0].upper() + said[1:] for said in others)]
    if result == Verdict.PASSED:
        sentences += [assumption(summary), agreement(summary)]
    return " ".join(filter(None, sentences))


def _findings(summary: Summary) -> list[Finding]:
    gate = summary["gate"]
    if differs_from_fitted(summary):
        advice = (
            "Audit it on the rows that made it, in their order, with any --weight. If its fit took "
            "other arguments, give the function that trained it as --fit, and it as --deployed."
        )
        return [(Verdict.UNDECIDED, f"the audited model is not the fitted one. {advice}")]
    if summary["nearly_constant"]:
        return [(Verdict.FAILED, "a model that gives nearly everyone one decision cannot pass.")]
    found = []
    if leaks := leaks_of(summary):
        drop, keep = (leak_flags(flag, leaks) for flag in ("--drop", "--keep"))
        said = f"the target is all but given away by {', '.join(leaks)}."
        advice = f"Pass {drop}, or if that is known at the time of the decision, {keep}."
        found.append((Verdict.UNDECIDED, f"{said} {advice}"))
    if keeps_removed_rows(summary):
        found.append((Verdict.UNDECIDED, "the removed rows stayed in the encoding. Audit again."))
    judged = [_luf(summary, gate["max_luf"])] if "max_luf" in gate else []
    judged += [_flip_rate(summary, gate["max_flip_rate"])] if "max_flip_rate" in gate else []
    # More removals would settle nothing until those obstacles are gone.
    return found + [each for each in judged if not found or each[0] == Verdict.FAILED]


def _luf(summary: Summary, limit: float) -> Finding:
    certified, is_exact = certified_share(summary), summary["exhaustive"]
    name, share = "luf.test", summary["luf"]["test"]
    if "referred" in summary:
        # Format 1 does not say how far the two kinds of change overlap.
        share = min(share + summary["referral_moves"]["test"], 1)
        share = summary["changed"]["test"] if "changed" in summary else share
        name = "luf.test, with the moves to and from a referral,"
    bounds = luf_bounds(share, is_exact, certified)
    found = f"{name} is {'' if is_exact else 'at least '}{bounds.low:.4g}"
    if (result := bounds.against(limit)) == Verdict.FAILED:
        return result, f"{found}, which is over --max-luf {limit:g}."
    if certified and not is_exact:
        found += f" and by the proof at most {bounds.high:.4g}"
    if result == Verdict.PASSED:
        rows = f"That is of these {summary['test_rows']:,} test rows."
        if not (change := perturbation_of(summary)).takes_one_person:
            rows = f"{rows[:-1]}, had {change.had(summary['wording']['unit'])}."
        return result, f"{found}, and --max-luf is {limit:g}. {rows}"
    tried = removals_tried(summary)
    if not (change := perturbation_of(summary)).takes_one_person:
        way = "pass --removals all" if summary["possible_removals"] else "gate on --max-flip-rate"
        return (
            result,
            f"{found} after {tried}, and other {change.noun}s may take it over "
            f"--max-luf {limit:g}. To decide, {way}.",
        )
    proof = (
        "" if "certified" in summary else "audit remedy=partitioned, whose proof covers them all; "
    )
    return result, (
        f"{found} after {tried}, and the others may take it over --max-luf {limit:g}. To decide: "
        f"pass --removals all; {proof}or gate on --max-flip-rate, which a sample can decide."
    )


def _flip_rate(summary: Summary, limit: float) -> Finding:
    rate = summary["gate"]["flip_rate"]
    result = Bounds(rate["low"], rate["high"]).against(limit)
    sure = f"with 95% confidence from {rate['removals']:,} random {perturbation_of(summary).noun}s"
    sure = "by proof" if summary["exhaustive"] else sure
    found = {
        Verdict.FAILED: f"at least {rate['low']:.4g}, {sure}",
        Verdict.PASSED: f"at most {rate['high']:.4g}, {sure}",
        Verdict.UNDECIDED: f"from {rate['low']:.4g} to {rate['high']:.4g}, each end {sure}",
    }[result]
    found = (
        f"the flip rate is {format(rate['high'], '.4g') if rate['low'] == rate['high'] else found}"
    )
    if result == Verdict.FAILED:
        return result, f"{found}, which is over --max-flip-rate {limit:g}."
    more = (
        "shortcut=false and --removals all" if "shortcut" in summary else "more --removals, or all"
    )
    more = "a larger --bootstrap" if "instability" in summary else more
    advice = f" To decide, pass {more}." * (result == Verdict.UNDECIDED)
    return result, f"{found}, and --max-flip-rate is {limit:g}.{advice}"
