"""The report that compares several audits."""

from collections.abc import Mapping

from oneout.compared import Comparison, Row, Section
from oneout.reports.exhibits import Exhibits
from oneout.reports.html import render


def render_comparison(comparison: Comparison, exhibits: Mapping[str, Exhibits]) -> bytes:
    """`exhibits` holds each audit's, by the name of its folder."""
    return render(
        "comparison.html", sections=[_section(s, exhibits) for s in comparison["datasets"]]
    )


def _section(section: Section, exhibits: Mapping[str, Exhibits]) -> dict[str, object]:
    from oneout.reports import comparison_figures as figures

    rows = sorted(section["audits"], key=_plain_first)
    audited = {row["folder"]: row for row in rows if row["removals"]}
    repeats = {folder for family in section["seeds"] for folder in family["folders"][1:]}
    shown = [row for folder, row in audited.items() if folder not in repeats]
    examples = [(row, e) for row in shown for e in exhibits[row["folder"]].get("examples", [])[:1]]
    examples.sort(key=lambda each: (each[0]["nearly_constant"], each[0]["label"] != "deep"))
    return {
        **section,
        "audits": rows,
        "example": examples[0] if examples else None,
        "methods": figures.methods_figure(section, shown[: figures.MOST_LINES]) if shown else None,
        "left_off": max(len(shown) - figures.MOST_LINES, 0),
        "consistency": figures.consistency_figures(section, audited),
        "sources": figures.sources_figures(section, audited),
    }


def _plain_first(row: Row) -> tuple[int, bool, str]:
    settings = row["settings"]
    methods = [settings.get(key, "none") for key in ("robustness", "fairness", "remedy")]
    return sum(name != "none" for name in methods), settings["model"] != "deep", row["label"]
