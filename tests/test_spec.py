"""A spec has the same values whoever composed it, and is enough to make its audit again."""

import json
from pathlib import Path

import hydra
import pytest
from omegaconf import OmegaConf

from oneout.cli.overrides import overrides_of
from oneout.config import configured
from oneout.files import CONF

from support import loans, only_audit

GROUPS = ("model", "robustness", "fairness", "remedy", "dataset")
OPTIONS = [{group: file.stem} for group in GROUPS for file in sorted((CONF / group).glob("*.yaml"))]
MIXED = {"robustness": "pgd", "remedy": "annealed", "dataset.robust.epochs": 3, "seed": 2}


@pytest.mark.parametrize("name", ["audit", "audit_images", "search"])
def test_each_option_has_the_values_that_hydra_gives_it(name):
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        for keys in (
            keys for keys in [*OPTIONS, MIXED] if name == "search" or "dataset" not in keys
        ):
            composed = hydra.compose(name, overrides_of(keys))
            assert configured(name, keys) == OmegaConf.to_container(composed, resolve=True)


def assert_replays(command, folder, *more):
    person = Path(folder, "people.csv").read_text().splitlines()[-1].partition(",")[0]
    status, out, err = command("replay", folder, person, "--without", "1", *more)
    assert (status, err) == (0, "")
    assert out.endswith("decide as they did in the audit.\n")


def test_the_audit_of_a_search_for_fairness_replays(command):
    loans(500, seed=1).to_csv("loans.csv", index=False)
    flags = [
        "loans.csv",
        "--target",
        "repaid",
        "--id",
        "applicant",
        "--group",
        "sex",
        "--out",
        "out",
    ]
    grid = ["grid.hidden=[[4]]", "grid.batch_size=[64]", "grid.activation=[leaky_relu]"]
    keys = ["fairness.weights=[0.1]", "removals=2", "dev_share=0.3", "grid.dropout=[0.5]"]
    assert command("search", *flags, *grid, *keys)[0] == 0
    assert_replays(command, "out/typical")


def test_a_sweep_with_a_users_config_replays_and_fetches_nothing_untrusted(command):
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/wide.yaml").write_text("name: wide\nhidden: [30]\n")
    keys = ["loo_index=0:2", "model=wide", "trainer.max_epochs=2", "workers=1"]
    assert command("train", "--config-dir", "mine", "-m", *keys)[0] == 0
    assert_replays(command, folder := only_audit(Path("audits")))
    spec = json.loads((folder / "oneout-spec.json").read_text())
    assert str(Path.cwd()) not in json.dumps(spec, ensure_ascii=False)
    spec["dataset"]["downloads"][0]["url"] = "http://127.0.0.1:9/german.data"
    (folder / "oneout-spec.json").write_text(json.dumps(spec))
    assert "Pass --trust-model" in command("replay", folder, "1", "--without", "1")[2]


def test_a_misspelled_key_in_a_users_data_set_is_refused(command):
    Path("mine/dataset").mkdir(parents=True)
    Path("mine/dataset/odd.yaml").write_text("defaults: [german, _self_]\nrecipe: {epoch: 3}\n")
    status, _, err = command("train", "--config-dir", "mine", "dataset=odd")
    assert (status, "no key dataset.recipe.epoch." in err) == (2, True)
