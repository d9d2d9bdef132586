"""The manual's code. The README's two commands are run by .ci/run."""

import re
import shlex
from pathlib import Path

import pytest

from oneout.errors import OneoutError

from support import ROOT


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def commands(code):
    return [shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines()]


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("own-model.md", "tree-audit/report.html"),
        ("changes.md", "statement.html"),
        ("deployed.md", "deployed/report.html"),
        ("exact.md", "decisions.csv"),
        ("search.md", "hiring/selection.json"),
        ("remedies.md", "proved/report.html"),
        ("extending.md", "audits/comparison-*/report.html"),
    ],
)
def test_a_guide_runs_from_top_to_bottom(command, page, result):
    names = {}
    for language, code in blocks(f"docs/{page}"):
        if language == "sh":
            for program, *arguments in commands(code):
                status, _, err = command(*arguments)
                assert (program, status, err) == ("oneout", 0, "")
        elif file := re.match(r"# ([\w/]+\.(?:py|yaml))\n", code):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(code)
        else:
            exec(code, names)
    assert list(Path().glob(result))


def test_each_sweep_in_the_manual_is_planned(command, published, monkeypatch):
    """They take many minutes in all, so each stops where training would start."""

    def stop(*_, **__):
        raise OneoutError("planned")

    monkeypatch.setattr("oneout.runner.sweep.run_sweep", stop)
    pages = ("docs/sweeps.md", "docs/experiments.md")
    sweeps = [words for page in pages for _, code in blocks(page) for words in commands(code)]
    assert len(sweeps) > 5
    for words in sweeps:
        assert words[:2] == ["python", "train.py"]
        assert command("train", *words[2:])[2] == "Error: planned\n"


@pytest.mark.parametrize("page", [ROOT / "README.md", *(ROOT / "docs").glob("*.md")], ids=str)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_results_agree_with_the_committed_summaries(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import results

    page = results.PAGE.read_text("utf-8")
    assert results.filled(page) == page
    assert set(re.findall("<!-- table: (.*) -->", page)) == set(results.tables())
