"""--time holds out the latest rows, and a table that is sorted by a date is told of it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oneout.cli.arguments import FORM, spec_of
from oneout.errors import InputError
from oneout.runner.data import load_data

from support import loans

DAYS = pd.date_range("2023-01-01", periods=240)
SORTED = loans().assign(applied=DAYS.strftime("%d/%m/%Y"))
SHUFFLED = SORTED.sample(frac=1, random_state=0)


@pytest.fixture
def load(tmp_path):
    def loaded(frame, dev_share=None, **flags):
        frame.to_csv(tmp_path / "a.csv", index=False)
        unset = dict.fromkeys(["test", "model", "favourable", "weight", "time", *FORM])
        unset |= dict.fromkeys(["group", "feature", "drop", "category", "keep"])
        flags = unset | {"target": "repaid", "id_column": "applicant"} | flags
        spec = spec_of(tmp_path / "a.csv", flags, {}).spec
        return load_data(spec.changed(dataset=spec.dataset.changed(dev_share=dev_share)))

    return loaded


def held_out(data):
    return sorted(map(int, data.rows.ids[data.rows.train_rows :]))


@pytest.mark.parametrize(
    ("flags", "is_feature"),
    [({}, False), ({"keep": ["applied"]}, True), ({"feature": ["applied", "job"]}, True)],
)
def test_the_latest_quarter_is_held_out(load, flags, is_feature):
    data = load(SHUFFLED, time="Applied", **flags)
    assert held_out(data) == list(range(180, 240))
    assert ("applied" in data.rows.features) == is_feature
    assert data.lines[-1].endswith("a feature too." if is_feature else "no feature.")


def test_rows_of_one_time_or_one_person_stay_on_one_side(load):
    frame = SORTED.assign(applied=2000 + np.arange(240) // 50)
    assert held_out(load(frame, time="applied")) == list(range(200, 240))
    frame.loc[239, "applicant"] = "003"
    assert held_out(load(frame, time="applied")) == [3, 3, *range(200, 239)]


def test_a_search_has_its_dev_rows_between_the_others(load):
    data = load(SHUFFLED, 0.25, time="applied", group=["sex"])
    assert (held_out(data), data.dev_rows) == (list(range(120, 240)), 60)
    assert held_out(data.without_dev_rows()) == list(range(180, 240))


@pytest.mark.parametrize(
    ("frame", "flags", "cause"),
    [
        (SORTED, {"time": "job"}, "needs dates, or numbers"),
        (SORTED, {"time": "repaid"}, "no other part"),
        (SORTED, {"test": "b.csv"}, "only one of them"),
        (SORTED.replace("03/01/2023", ""), {}, "row 4, column 'applied': '' is no time"),
        (SORTED.assign(applied=2024), {}, "too few different times"),
        (SORTED.assign(repaid=[*["yes", "no"] * 119, "late", "late"]), {}, "the class 'late'"),
    ],
)
def test_a_time_that_cannot_split_the_rows_says_why(load, frame, flags, cause):
    with pytest.raises(InputError, match=cause):
        load(frame, **{"time": "applied"} | flags)


PANEL = SORTED.assign(applicant=np.arange(240) % 60, applied=DAYS[::60].repeat(60))


@pytest.mark.parametrize(
    ("frame", "flags", "is_named"),
    [
        (SORTED, {}, True),
        (SORTED[::-1], {"drop": ["applied"]}, True),
        (SORTED, {"time": "applied"}, False),
        (SHUFFLED, {}, False),
        (PANEL, {}, False),
        (PANEL[:-10], {}, False),
    ],
)
def test_a_sorted_table_is_told_of_the_flag_if_it_would_work(load, frame, flags, is_named):
    assert any("--time applied" in line for line in load(frame, **flags).lines) == is_named


def test_an_audit_by_time_replays_and_scores_people_without_one(command):
    SHUFFLED.to_csv("a.csv", index=False)
    SORTED.drop(columns="applied").to_csv("new.csv", index=False)
    flags = ("--target", "repaid", "--id", "applicant", "--time", "applied", "--model", "logistic")
    assert command("audit", "a.csv", *flags, "--out", "out", "workers=1")[0] == 0
    assert "--time applied" in Path("out/report.html").read_text("utf-8")
    assert command("replay", "out", "239", "--without", "0")[0] == 0
    assert command("score", "out", "new.csv", "--out", "scored.csv")[0] == 0
