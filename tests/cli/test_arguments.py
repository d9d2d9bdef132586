"""Bad input stops before any training, and good input becomes the right plans."""

import pytest

from oneout.cli.configs import compose
from oneout.errors import OneoutError
from oneout.files import CONF
from oneout.spec.audit import AuditSpec

from support import make_data, recipe_of


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("loo_idx=3", "no key loo_idx"),
        ("-m loo_idx=0:3", "no key loo_idx"),
        ("-m loo_index=0:3 trainer.epochs=1,2", "no key trainer.epochs"),
        ("+loo_idx=3", "cannot be added"),
        ("~seed", "cannot be added or deleted"),
        ("loo_index=800", "from 0 to 799"),
        ("-m loo_index=range(801)", "got 800"),
        ("-m loo_index=-1", "got -1"),
        ("-m loo_index=range(0)", "is empty"),
        ("-m loo_index=5:5", "is empty"),
        ("-m loo_index=range(0,5,0)", "range(0,5,0)"),
        ("-m loo_index=range(10000000000)", "1,000,000 jobs"),
        ("-m loo_index=1.5,2", "whole number, got 1.5"),
        ("loo_index=seven", "loo_index must be a valid integer, got seven"),
        ("-m loo_index=interval(0,5)", "not a list or a range"),
        ("-m loo_index=0 loo_index=1", "given more than once"),
        ("loo_index=0:100", "train -m"),
        ("loo_index=range(100)", "train -m"),
        ("-m loo_index=range(3", "Cannot read the argument 'loo_index=range(3'"),
        ("german", "Cannot read the argument 'german'"),
        ("-m loo_index=0:2 dataset=german,mnist", "must be one of adult, bank, compas"),
        ("batches=fixed", "reshuffled or held"),
        ("-m seed=0,-1", "seed must be from 0"),
        ("trainer.max_epochs=0", "above 0, got 0"),
        ("trainer.learning_rate=nan", "above 0, got nan"),
        ("trainer.accelerator=tpu", "must be auto, cpu or gpu"),
        ("model.hidden=[8,0]", "Each of model.hidden must be a number above 0, got 0"),
        ("robustness=pgd robustness.radius=0", "robustness.radius must be a number above 0"),
        ("robustness=pgd robustness.norm=l1", "l2 or linf"),
        ("robustness=pgd robustness.draws=5", "robustness.draws applies to no"),
        ("robustness=pgd robustness.clean_share=1", "from 0 to under 1"),
        ("model=doubled", "german has no images"),
        ("dataset.loader=gone:load", "No module named 'gone'"),
        ("experiment=everything", "must be one of arbitrariness"),
        ("scale=tiny", "must be one of paper, small"),
        ("workers=0", "above 0"),
        ("-m workers=1,2", "one value"),
        ("controls=true", "there are none"),
        ("dataset.train_rows=1000", "from 2 to 999"),
        ("dataset.split_file=nowhere.json", "nowhere.json"),
        ("output_dir=mlflow.db", "cannot be written to"),
        ("-m loo_index=0:2 dataset.split_seed=${loo_index}", "may depend on"),
        ("-m loo_index=0:2 hydra/launcher=basic", "cannot be changed"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(command, workspace, arguments, cause):
    status, out, err = command("train", *arguments.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert [file.name for file in workspace.iterdir()] == ["mlflow.db"]


@pytest.fixture
def planned(command, monkeypatch):
    """Return the jobs that some arguments would hand to the sweep."""
    jobs = []

    def stop(given, *_):
        jobs[:] = given
        plan.folders = [job.folder for job in given]
        raise OneoutError("planned")

    def plan(*arguments):
        assert command("train", *arguments)[2] == "Error: planned\n"
        return jobs

    monkeypatch.setattr("oneout.runner.sweep.run_sweep", stop)
    return plan


def members(job):
    return [entry.name for entry in job.main.plan.entries]


def test_a_multirun_is_one_audit_for_each_setting_and_seed(planned):
    jobs = planned("loo_index=0:2", "-m", "seed=0,1", "model=deep,linear")
    assert {(r.settings["model"], r.main.plan.baseline.member.seed) for r in jobs} == {
        (model, seed) for model in ("deep", "linear") for seed in (0, 1)
    }
    assert all(members(r) == ["baseline", "without 0", "without 1"] for r in jobs)
    assert (len(set(planned.folders)), len({r.main.rule.setting for r in jobs})) == (4, 2)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", ["baseline"]),
        ("loo_index=7", ["without 7"]),
        ("-m loo_index=7", ["baseline", "without 7"]),
        ("-m loo_index=5,1,1,null", ["baseline", "without 1", "without 5"]),
    ],
)
def test_the_members_of_a_command(planned, arguments, expected):
    assert [members(job) for job in planned(*arguments.split())] == [expected]


def test_a_config_file_can_set_the_sweep(planned, workspace):
    sweep = "hydra: {mode: MULTIRUN, sweeper: {params: {loo_index: '3:4'}}}"
    (workspace / "study.yaml").write_text(f"defaults: [config, _self_]\n{sweep}\n")
    (job,) = planned("--config-dir", ".", "--config-name", "study")
    assert members(job) == ["baseline", "without 3"]


def test_an_interpolated_seed_is_each_jobs_own(planned):
    jobs = planned("-m", "loo_index=0", "seed=1,2", "dataset.split_seed=${seed}")
    assert [job.settings["dataset.split_seed"] for job in jobs] == [1, 2]


def test_a_path_is_taken_as_typed(planned):
    planned("-m", "loo_index=0", "output_dir=résultats (2), l'été")
    assert planned.folders[0].parent.name == "résultats (2), l'été"


def test_a_users_own_config_is_used_unless_a_built_in_would_hide_it(planned, command, workspace):
    (workspace / "mine/model").mkdir(parents=True)
    (workspace / "mine/model/wide.yaml").write_text("name: wide\nhidden: [300]\n")
    (job,) = planned("--config-dir", "mine", "-m", "loo_index=0", "model=wide")
    assert job.main.rule.setting.learner.recipe.hidden == (300,)
    (workspace / "mine/model/wide.yaml").rename(workspace / "mine/model/deep.yaml")
    status, _, err = command("train", "--config-dir", "mine")
    assert (status, "name of a built-in config" in err) == (2, True)


@pytest.mark.parametrize("file", sorted(CONF.glob("*/*.yaml")), ids=lambda file: file.stem)
def test_every_option_composes_at_the_small_scale(file):
    option = f"{file.parent.name}={file.stem}"
    spec = compose([option] if "scale" in option else [option, "scale=small"]).spec
    assert spec.trainer.max_epochs > 0
    assert AuditSpec.checked(spec.model_dump(mode="json")) == spec


def test_an_experiment_is_a_list_of_sweeps_that_a_user_can_change(planned):
    def cells(*arguments):
        return [
            (
                r.settings["model"],
                r.settings["robustness"],
                r.settings["seed"],
                len(r.main.plan.removals),
            )
            for r in planned(*arguments)
        ]

    deep = [("deep", name, 0, 100) for name in ("none", "pgd", "trades", "smoothing")]
    assert cells("experiment=robustness") == [*deep, ("linear", "none", 0, 100)]
    assert cells("experiment=arbitrariness", "loo_index=0:3", "dataset.study.lone_seeds=2") == [
        ("deep", "none", 0, 3),
        ("deep", "none", 0, 0),
        ("deep", "none", 1, 0),
        ("shallow", "none", 0, 0),
        ("narrow", "none", 0, 0),
    ]


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        ("german", ((128, 64, 16), 100, 32)),
        ("adult", ((200,), 50, 128)),
        ("seizure", ((128, 64, 16), 100, 128)),
    ],
)
def test_each_data_set_brings_its_recipe(dataset, expected):
    recipe = recipe_of(f"dataset={dataset}", data=make_data())
    assert (recipe.hidden, recipe.epochs, recipe.batch_size) == expected


def test_help_lists_the_keys(command):
    status, out, _ = command("train", "--help")
    assert (status, "loo_index: null" in out, "model: deep, doubled" in out) == (0, True, True)
