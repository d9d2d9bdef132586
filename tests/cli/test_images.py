"""`oneout audit FOLDER`, and the pretrained network."""

import json
from pathlib import Path

import pandas as pd
import pytest
import torch
from playwright.sync_api import expect
from safetensors.torch import save_file

from oneout.models.convolutional import ResNet50

from support import save_shapes


def test_a_folder_of_images_from_audit_to_new_decisions(command, workspace, page):
    save_shapes(workspace / "shapes")
    keys = ("trainer.max_epochs=6", "trainer.learning_rate=0.003", "controls=false", "workers=1")
    status, out, err = command("audit", "shapes", "--removals", "4", "--out", "out", *keys)
    assert (status, err, "12 × 12 pixels, in grey" in out) == (0, "", True)
    assert list(json.loads(Path("out/summary.json").read_text())["beside"]) == ["logistic"]
    people = pd.read_csv("out/people.csv").set_index("id")

    page.goto((workspace / "out/report.html").as_uri())
    expect(page.locator(".gallery figure")).to_have_count(min(int(people["luf"].sum()), 24))
    assert page.locator(".gallery img").first.evaluate("image => image.naturalWidth") == 12
    logged = [file.read_bytes() for file in workspace.glob("mlruns/**/*.*") if file.is_file()]
    assert any(b"new images" in content for content in logged)
    assert not any(b"base64" in content or b"PNG" in content for content in logged)

    assert command("score", "out", "shapes", "--out", "scored.csv")[0] == 0
    unseen, scored = people.query("split == 'test'"), pd.read_csv("scored.csv").set_index("id")
    columns = ["decision", "confidence", "flips"]
    pd.testing.assert_frame_equal(scored.loc[unseen.index, columns], unseen[columns])
    assert command("replay", "out", unseen.index[0], "--without", "0")[0] == 0
    assert "no flag about columns" in command("audit", "shapes", "--target", "class")[2]


def test_the_resnet_is_torchvisions_with_frozen_statistics(tmp_path):
    models = pytest.importorskip("torchvision.models")
    plain, image = models.resnet50().eval(), torch.rand(2, 3, 32, 32)
    save_file(plain.state_dict(), tmp_path / "weights")
    paired = ResNet50(6, 1, tmp_path / "weights").train()
    plain.fc = paired.body.fc
    expected = plain((image - paired.mean[:3]) / paired.scale[:3])
    torch.testing.assert_close(paired(image.repeat(1, 2, 1, 1)), expected, rtol=1e-3, atol=1e-2)


def test_other_weights_than_the_published_ones_are_refused(command, tmp_path, monkeypatch):
    (tmp_path / "resnet50").mkdir()
    (tmp_path / "resnet50/resnet50.a1_in1k.safetensors").write_text("cut off")
    monkeypatch.setenv("ONEOUT_DATA", str(tmp_path))
    status, _, err = command("audit", save_shapes(tmp_path / "shapes"), "model=resnet50")
    assert (status, "is damaged" in err, "huggingface.co" in err) == (2, True, True)
