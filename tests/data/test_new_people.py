"""A frame's numbers are read as the same numbers in text are."""

import numpy as np
import pandas as pd
import pytest

from oneout.errors import InputError
from oneout.serving.inputs import as_frame, from_frame

PEOPLE = pd.DataFrame(
    {
        "job": ["cook", "Nurse ", None],
        "age": [31, 2**60 + 1, -9],
        "debt": [1.234, np.nan, 1e-300],
        "rent": [0.1 + 0.2, -9.0, 7e22],
    }
)


def inputs(*missing):
    features = [
        {"name": name, "kind": "number", "levels": [], "gaps": False, "usual": [0, 100]}
        for name in ("rent", "age", "debt")
    ]
    features.insert(1, features[0] | {"name": "job", "kind": "category", "levels": ["nurse"]})
    return {"kind": "table", "id": "age", "features": features, "precedent": {"missing": missing}}


@pytest.mark.parametrize("missing", [(), ("-9",)])
def test_numbers_and_their_text_give_the_same_people(missing):
    typed, text = (from_frame(inputs(*missing), each) for each in (PEOPLE, PEOPLE.astype(object)))
    pd.testing.assert_frame_equal(typed.features, text.features, check_exact=True)
    assert (typed.ids, typed.unknown) == (text.ids, text.unknown)
    assert np.isnan(typed.features["rent"][1]) == bool(missing)


def test_infinity_is_refused():
    with pytest.raises(InputError, match="row 2, column 'debt'"):
        from_frame(inputs(), PEOPLE.assign(debt=[1, np.inf, 3]))


def test_an_audited_files_decimal_comma_does_not_reach_a_frames_numbers():
    described = inputs() | {"precedent": {"decimal": "comma"}}
    assert from_frame(described, PEOPLE[:1].assign(rent=1.234e-7)).features["rent"][0] == 1.234e-7


def test_an_index_named_after_the_id_gives_the_ids():
    described = inputs() | {"id": "applicant"}
    named = PEOPLE.set_axis(pd.Index(["007", "12", "3"], name="applicant"))
    assert from_frame(described, named).ids == ["007", "12", "3"]


@pytest.mark.parametrize("person", [PEOPLE.iloc[0], PEOPLE.iloc[0].to_dict()])
def test_a_series_or_a_dictionary_is_one_person(person):
    frames = as_frame(inputs(), person), PEOPLE[:1]
    found, expected = (from_frame(inputs(), each) for each in frames)
    pd.testing.assert_frame_equal(found.features, expected.features)
