"""Folders as each released format wrote them, from a made-up table. Never write them anew."""

from pathlib import Path

import pandas as pd
import pytest

FOLDERS = sorted(each.parent for each in Path(__file__).parent.glob("*/*/summary.json"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: "-".join(folder.parts[-2:]))
def test_a_stored_audit_opens_and_its_models_decide_as_they_did(command, folder):
    people = pd.read_csv(folder / "people.csv", dtype={"id": str}).set_index("id")
    unseen = people.query("split == 'test'")
    assert command("score", folder, folder.parent / "loans.csv", "--out", "new.csv")[0] == 0
    scored = pd.read_csv("new.csv", dtype={"id": str}).set_index("id").loc[unseen.index]
    columns = ["decision", "flips", "score"]
    pd.testing.assert_frame_equal(scored[columns], unseen[columns], atol=1e-4)

    person = unseen["flips"].idxmax()
    assert f"flip it: {unseen['flips'].max()} of 3" in command("explain", folder, person)[1]
    assert command("report", folder, "--out", "export")[0] == 0
    assert f"of {len(unseen)} new people" in Path("export/report.html").read_text()
