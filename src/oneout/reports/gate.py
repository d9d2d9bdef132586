"""The sentence on whether an audit passed --max-luf."""

from oneout.reports.wording import Summary


def has_failed(summary: Summary) -> bool:
    return "gate" in summary and not summary["gate"]["passed"]


def verdict(summary: Summary) -> str:
    return f"Gate {'failed' if has_failed(summary) else 'passed'}: {reason(summary)}"


def reason(summary: Summary) -> str:
    if summary["nearly_constant"]:
        return "a model that gives nearly everyone one decision cannot pass --max-luf."
    bound = "" if summary["exhaustive"] else "at least "
    found = f"luf.test is {bound}{summary['luf']['test']:.4g}"
    limit = summary["gate"]["max_luf"]
    if has_failed(summary):
        return f"{found}, which is over --max-luf {limit:g}."
    if "certified" in summary and not summary["exhaustive"]:
        found += f" (the proof bounds it by {1 - summary['certified']['test']:.4g})"
    passed = f"{found}, and --max-luf is {limit:g}."
    if "referred" not in summary:
        return passed
    referred, moved = (summary[key]["test"] for key in ("referred", "referral_moves"))
    return f"{passed} It does not test referred ({referred:.4g}) or referral_moves ({moved:.4g})."
