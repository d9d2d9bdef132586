"""A person's data stays with that person, and nobody is on both sides of the split."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import oneout
from oneout.data.arrays import dataset_of
from oneout.data.tables.files import read_cells
from oneout.data.tables.form import Form

from support import loans, source_of

QUICK = ("--model", "logistic", "--removals", "1", "workers=1")


def coarse(rows, seed):
    """Few columns of few values, which go together, as in COMPAS. Most rows have an equal."""
    random = np.random.default_rng(seed)
    age, priors = random.integers(18, 50, rows), random.geometric(0.4, rows)
    repaid = np.where(random.random(rows) < 1 / (1 + priors / 2), "yes", "no")
    kind = random.choice(["a", "b"], rows)
    return pd.DataFrame(
        {"age": age, "band": age // 10, "priors": priors, "kind": kind, "repaid": repaid}
    )


RICH = loans(300).drop(columns="applicant")
COPIED = {
    "pasted three times": (pd.concat([RICH] * 3), None),
    "its own test file": (RICH, RICH),
    "a coarse table pasted twice": (pd.concat([coarse(1500, 0)] * 2), None),
    "a coarse table's own rows": (coarse(1500, 0), coarse(1500, 0)[:400]),
    "oversampled": (RICH.sample(600, replace=True, random_state=0), None),
    "a tenth of the test rows": (RICH[:200], RICH[189:]),
}


@pytest.mark.parametrize(("train", "test"), COPIED.values(), ids=COPIED)
def test_copies_across_the_split_are_refused_with_their_count(command, train, test):
    train.to_csv("train.csv", index=False)
    more = () if test is None else (test.to_csv("test.csv", index=False), "--test", "test.csv")[1:]
    status, _, err = command("audit", "train.csv", "--target", "repaid", *QUICK, *more)
    assert (status, "test rows are copies of a training row" in err) == (2, True)
    if test is not None:
        count = len(test.merge(train.drop_duplicates()))
        assert err.startswith(f"Error: {count} of the {len(test)} test rows")


def test_copies_are_refused_in_python_unless_they_share_an_id_or_the_user_vouches_for_them(command):
    X, y = RICH[["income", "children"]].astype(float), RICH["repaid"]
    with pytest.raises(oneout.InputError, match="300 of the 300 test rows are copies"):
        oneout.audit(LogisticRegression(), X, y, X, y, 1)
    twice = (np.tile(X[:80], (2, 1)), np.tile(y[:80], 2))
    with pytest.raises(oneout.InputError, match="80 of the 160 training rows are copies"):
        oneout.audit(LogisticRegression(), *twice, X[80:].to_numpy(), y[80:], 1)
    pd.concat([loans(300)] * 3).to_csv("train.csv", index=False)
    for more in (("--id", "applicant"), ("--drop", "applicant", "dataset.natural_repeats=true")):
        assert command("audit", "train.csv", "--target", "repaid", *QUICK, *more)[0] == 0


@pytest.mark.parametrize("rows", [60, 300, 2_000, 30_000])
def test_the_natural_repeats_of_a_coarse_table_are_no_copies(rows):
    from oneout.data.repeats import check_copies

    for seed in range(10):
        frame, cut = coarse(rows, seed), rows * 3 // 4
        X, y = frame.drop(columns="repaid"), frame["repaid"]
        for features in (X, pd.get_dummies(X.astype(str)), X[["kind"]]):
            sides = (features[:cut], features[cut:])
            check_copies(dataset_of(sides, (y[:cut], y[cut:]), None, None, None, 0)[0])


def test_repeats_are_natural_where_columns_follow_from_others_and_the_outcome_is_rare():
    from oneout.data.repeats import check_copies

    drawn = np.random.default_rng(0).integers([50, 12, 5, 3], size=(2000, 4))
    X = np.column_stack([drawn, drawn[:, 0] // 5, drawn[:, 0] * drawn[:, 3], drawn[:, 1] * 7])
    y = drawn[:, 0] == 0
    check_copies(dataset_of((X[:1500], X[1500:]), (y[:1500], y[1500:]), None, None, None, 0)[0])


@pytest.mark.parametrize("name", ["compas", "bank", "adult"])
def test_the_natural_repeats_of_published_tables_are_no_copies(published, name):
    from oneout.data.catalogue import load_source
    from oneout.data.repeats import check_copies

    check_copies(load_source(source_of(f"dataset={name}"))[0])


PEOPLE = loans(40).astype({"income": float}).set_index("applicant")
TRAIN, TEST = PEOPLE[:30], PEOPLE[30:]


def data_with(groups, labels=(TRAIN["repaid"], TEST["repaid"]), ids=None, train=TRAIN):
    return dataset_of((train[["income"]], TEST[["income"]]), labels, ids, groups, None, 0)[0]


@pytest.mark.parametrize(
    "groups",
    [
        (TRAIN["sex"][::-1], TEST["sex"].sort_values()),
        (TRAIN[["sex"]][::-1], TEST["sex"]),
        ({"sex": TRAIN["sex"][::-1]}, {"sex": TEST["sex"][::-1]}),
        (TRAIN["sex"], TEST["sex"].to_numpy()),
        (list(TRAIN["sex"]), TEST["sex"][::-1]),
        (PEOPLE["sex"], PEOPLE["sex"]),
    ],
)
def test_groups_follow_their_labels(groups):
    assert {k: list(v) for k, v in data_with(groups).groups.items()} == {"sex": list(PEOPLE["sex"])}


def test_labels_and_ids_follow_their_labels_too():
    names = PEOPLE.index.to_series().radd("n")
    labels = (TRAIN["repaid"][::-1], TEST["repaid"].sort_values())
    data = data_with(None, labels, (names[:30][::-1], names[30:][::-1]))
    assert list(data.ids) == list(names)
    assert [data.classes[k] for k in data.labels] == list(PEOPLE["repaid"])


@pytest.mark.parametrize(
    ("groups", "train", "cause"),
    [
        ((PEOPLE["sex"][10:], TEST["sex"]), TRAIN, "different labels"),
        ((TRAIN["sex"], TEST["job"]), TRAIN, "for the training rows, and"),
        (
            (TRAIN.reset_index()["sex"][::-1], TEST["sex"]),
            TRAIN.reset_index(),
            "may have been reset",
        ),
    ],
)
def test_groups_that_cannot_be_matched_are_refused(groups, train, cause):
    with pytest.raises(oneout.InputError, match=cause):
        data_with(groups, (train["repaid"], TEST["repaid"]), train=train)


BASELINE = pd.Series([0.9, 0.2, 0.7], [1, 2, 3])


def test_outside_scores_and_all_that_describes_them_follow_their_labels():
    turned = BASELINE.rename(str)[::-1]
    labels, sex = (
        pd.Series([0, 0, 1], [3, 2, 1]),
        pd.Series(list("mmf"), ["3", "2", "1"], name="sex"),
    )
    expected = [["1", "1", "f", 0], ["2", "0", "m", 0], ["3", "0", "m", 0]]
    for baseline, without, more in (
        (BASELINE, [turned], {}),
        (BASELINE, pd.DataFrame({"a": turned}), {}),
        (BASELINE, pd.DataFrame([turned]), {}),
        (BASELINE.to_numpy(), [turned], {"ids": [1, 2, 3]}),
    ):
        people = oneout.from_scores(baseline, without, labels=labels, groups=sex, **more).people
        assert people[["id", "label", "group:sex", "flips"]].to_numpy().tolist() == expected
    with pytest.raises(oneout.InputError, match="may have been reset"):
        oneout.from_scores(
            BASELINE.reset_index(drop=True), [BASELINE], labels=labels.set_axis([2, 0, 1])
        )
    with pytest.raises(oneout.InputError, match="different labels"):
        oneout.from_scores(BASELINE, [BASELINE.set_axis([1, 2, 4])])


def test_outside_classes_and_removals_follow_their_labels():
    baseline = pd.DataFrame({"yes": BASELINE, "no": 1 - BASELINE})
    people = oneout.from_scores(baseline, [baseline], classes=["no", "yes"]).people
    assert list(people["decision"]) == ["yes", "no", "yes"]
    baseline = baseline.set_axis(["1", "0"], axis="columns")
    assert (
        oneout.from_scores(baseline, [baseline], labels=[1, 0, 1]).summary["accuracy"]["test"] == 1
    )
    without = pd.DataFrame({"a": BASELINE, "b": BASELINE.where(BASELINE.index < 3, 0.1)})
    described = {"is_train": [True, True, False], "removed": pd.Series({"b": 1, "a": 2})}
    assert oneout.from_scores(BASELINE, without, **described).people["flipped_without"][2] == "1"


@pytest.mark.parametrize(
    ("baseline", "without", "threshold", "flips"),
    [
        (0.50000001, 0.6, None, 0),
        (1.0000000000000002, 0.6, None, 0),
        (-1e-17, 0.1, None, 0),
        (0.69999999, 0.8, 0.7, 1),
        (np.float32(0.7), np.float32(0.8), 0.7, 0),
    ],
)
def test_outside_scores_decide_as_they_were_given(baseline, without, threshold, flips):
    assert (
        oneout.from_scores([baseline], [[without]], threshold=threshold).people["flips"][0] == flips
    )


DECISIONS = loans(60).replace({"repaid": {"yes": "approved", "no": "denied"}})


@pytest.mark.parametrize(
    ("frame", "header", "target", "cause"),
    [
        (DECISIONS, True, "approved", "has no column 'approved'"),
        (DECISIONS[["job", "repaid"]], True, "student", "has no column 'student'"),
        (DECISIONS, True, "017", "has no column '017'"),
        (
            DECISIONS[["income", "children", "repaid"]].set_axis([2019, 2020, "y"], axis=1),
            True,
            "x",
            "no column 'x'",
        ),
        (
            DECISIONS.assign(name=DECISIONS["applicant"] + "a", mail="m" + DECISIONS["applicant"])[
                ["name", "mail", "children", "repaid"]
            ],
            False,
            "denied",
            "seems to have no header",
        ),
        (
            pd.DataFrame({"a": range(300), "y": ["fraud", *["fine"] * 200, *["fraud"] * 99]}),
            False,
            "fraud",
            "seems to have no header",
        ),
        (DECISIONS, False, "approved", "seems to have no header"),
        (DECISIONS, False, "repaid", "seems to have no header"),
        (DECISIONS[["job", "sex", "repaid"]], False, "denied", "seems to have no header"),
    ],
)
def test_no_data_row_becomes_the_header(command, frame, header, target, cause):
    frame.to_csv("loans.csv", index=False, header=header)
    status, _, err = command("audit", "loans.csv", "--target", target, *QUICK)
    assert (status, cause in err) == (2, True)


@pytest.mark.parametrize(
    "names", [["0", "1", "2"], ["2019", "2020", "result"], ["income", "children", "approved"]]
)
def test_a_header_may_hold_numbers_or_the_name_of_a_class(tmp_path, names):
    frame = DECISIONS[["income", "children", "repaid"]].set_axis(names, axis="columns")
    (tmp_path / "loans.csv").write_text("Loans\n" + frame.to_csv(index=False))
    assert read_cells(tmp_path / "loans.csv", names[-1:], Form()).table.shape == frame.shape


@pytest.mark.parametrize(
    ("top", "wanted"),
    [("Person,Person,Outcome\nincome,children,approved", ["approved"]), ("1,2,4", ["2", "1", "4"])],
)
def test_a_header_may_have_two_rows_or_number_its_items(tmp_path, top, wanted):
    rows = DECISIONS[["income", "children", "repaid"]].to_csv(index=False, header=False)
    (tmp_path / "loans.csv").write_text(f"{top}\n{rows}")
    table = read_cells(tmp_path / "loans.csv", wanted, Form()).table
    assert (",".join(table), len(table)) == (top.splitlines()[-1], 60)
