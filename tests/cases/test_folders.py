"""Nothing in a folder is lost, and nothing in it runs unasked."""

import csv
import io
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oneout
from oneout.engine.cache import DiskCache
from oneout.engine.setting import Setting
from oneout.engine.trained import Trained
from oneout.measures.decisions import Prediction
from oneout.members import Member
from oneout.storage.folder import read_folder

from support import ROOT, NearestNeighbour, loans, make_data

STORED = ROOT / "tests/formats/1"
AUDIT = ("audit", "loans.csv", "--target", "repaid", "--model", "logistic", "--out", "out")
TRAP = "import pathlib; pathlib.Path({!r}).touch()"


def run(folder, *arguments):
    """Start the installed command, which has no working folder on its own path."""
    program = [sys.executable, "-P", "-m", "oneout", *map(str, arguments)]
    return subprocess.run(program, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("kind", "module"), [("network", "safetensors.py"), ("vote", "torch/__init__.py")]
)
def test_nothing_in_a_folder_is_imported_without_trust(tmp_path, kind, module):
    trap = shutil.copytree(STORED / kind, tmp_path / "audit") / "models/code" / module
    trap.parent.mkdir(parents=True)
    trap.write_text(TRAP.format(str(tmp_path / "ran")))
    done = run(tmp_path, "score", "audit", STORED / "loans.csv", "--out", "new.csv")
    assert (done.returncode, (tmp_path / "ran").exists()) == (0, False)


def test_a_replay_imports_nothing_that_its_folder_holds_or_names(tmp_path):
    folder = shutil.copytree(STORED / "network", tmp_path / "audit")
    shutil.copy(STORED / "loans.csv", folder)
    for module in ("loky.py", "trap.py"):
        (folder / module).write_text(TRAP.format(str(tmp_path / "ran")))
    replay = (
        "replay",
        ".",
        pd.read_csv(folder / "people.csv", dtype=str)["id"][0],
        "--without",
        "0",
    )
    assert "With all training rows" in run(folder, *replay).stdout

    (folder / "robustness").mkdir()
    (folder / "robustness/own.yaml").write_text("name: own\nobjective: trap:make")
    origin = json.loads((folder / "oneout-command.json").read_text())
    origin["overrides"] += [f"hydra.searchpath=[{folder}]", "robustness=own"]
    (folder / "oneout-command.json").write_text(json.dumps(origin))
    assert "robustness must be one of" in run(folder, *replay).stderr
    origin["overrides"][-2:] = ["robustness.name=own", "robustness.objective=trap:make"]
    (folder / "oneout-command.json").write_text(json.dumps(origin))
    assert "Pass --trust-model" in run(folder, *replay).stderr
    assert not (tmp_path / "ran").exists()


def test_a_users_files_outlast_the_audit_around_them(command):
    loans(60).to_csv("loans.csv", index=False)
    assert command(*AUDIT, "--removals", "3")[0] == 0
    own = [Path("out", name) for name in ("notes.txt", "models/mine.pkl", "models/code/a/b.py")]
    for file in own:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(file.name)
    own[-1].parent.chmod(0o700)
    assert command(*AUDIT, "--removals", "2")[0] == 0
    assert [file.read_text() for file in own] == [file.name for file in own]
    assert not Path("out/models/without-2.pickle.z").exists()
    assert own[-1].parent.stat().st_mode & 0o777 == 0o700

    Path("out/models/without-2.pickle.z").write_text("mine")
    status, _, err = command(*AUDIT, "--removals", "3")
    assert (status, "left as it is" in err) == (2, True)
    assert Path("out/models/without-2.pickle.z").read_text() == "mine"


@pytest.mark.parametrize("file", ["new.csv", "out/people.csv"])
@pytest.mark.parametrize("title", [",reviewed", ""])
def test_a_table_with_a_reviewers_column_is_not_replaced(command, file, title):
    shutil.copytree(STORED / "network", "out")
    shutil.copy(STORED / "loans.csv", "loans.csv")
    score = ("score", "out", "loans.csv", "--out", "new.csv")
    assert [command(*score)[0] for _ in range(2)] == [0, 0]
    header, first, *rest = Path(file).read_text().splitlines()
    Path(file).write_text(edited := "\n".join([header + title, f"{first},call back", *rest]))
    status, _, err = command(*(score if file == "new.csv" else AUDIT))
    assert (status, "left as it is" in err, Path(file).read_text()) == (2, True, edited)


# Replaces a stored audit, and sends itself a signal before each change to the files in turn.
INTERRUPTED = """
import os, shutil, signal, sys, pathlib, oneout
from oneout.storage.folder import stored_summary

source, number, is_inside = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "True"
audit = oneout.from_scores([0.9, 0.2], [[0.9, 0.6]])
audit.save("warm")
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
for step in range(1000):
    folder = shutil.copytree(source, pathlib.Path(f"{step}/out").absolute())
    (folder / "notes.txt").write_text("mine")
    if os.fork() == 0:
        os.chdir(folder if is_inside else ".")
        def stop(event, _, left=[step]):
            if event in ("os.rename", "os.link", "os.remove", "shutil.rmtree"):
                left[0] -= 1
                if left[0] == -1:
                    os.kill(os.getpid(), number)
        sys.addaudithook(stop)
        try:
            audit.save(folder)
        except SystemExit:
            os._exit(1)
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


@pytest.mark.parametrize("is_inside", [False, True], ids=["exchanged", "moved"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stop_at_any_moment_leaves_the_old_audit_or_the_new(tmp_path, number, is_inside):
    arguments = map(str, (STORED / "network", int(number), is_inside))
    subprocess.run([sys.executable, "-c", INTERRUPTED, *arguments], cwd=tmp_path, check=True)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert ".oneout" not in subprocess.check_output(
        ["git", "status", "-suall"], cwd=tmp_path, text=True
    )

    def content(folder):
        files = (file for file in folder.rglob("[!.]*.*") if ".oneout" not in str(file))
        return {file.relative_to(folder): file.read_bytes() for file in files}

    wholes = [
        content(each) | {Path("notes.txt"): b"mine"}
        for each in (STORED / "network", tmp_path / "warm")
    ]
    found = set()
    for folder in tmp_path.glob("*/out"):
        if is_inside and number == signal.SIGKILL:
            read_folder(folder)
        found.add(wholes.index(content(folder)))
    assert found == {0, 1}
    littered = [each.parent for each in tmp_path.glob("*/.oneout-partial-*")]
    assert bool(littered) or number == signal.SIGTERM
    for parent in littered[:3]:
        oneout.from_scores([0.9], [[0.9]]).save(parent / "out")
        assert not list(parent.rglob(".oneout-*"))


def test_runs_that_write_to_one_folder_take_none_of_each_others_scratch_for_leftovers(tmp_path):
    script = "from oneout.files import *\nfor n in range(1500): write_json(Path('a'), n)"
    rivals = [subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) for _ in range(2)]
    assert [rival.wait() for rival in rivals] == [0, 0]


def test_a_cached_member_with_any_four_bytes_changed_is_whole_or_trained_again(tmp_path):
    store, setting = DiskCache(tmp_path), Setting.here(make_data(), NearestNeighbour())
    scores = np.full((3, 2), 0.5, np.float32)
    store.save(setting, Member(0), Trained.of(Prediction(scores, np.zeros(3, int)), b"model"))
    (file,) = tmp_path.rglob("*.member")
    whole, kept = file.read_bytes(), 0
    for start in range(len(whole) - 3):
        for bytes_ in (b"\xff" * 4, b"\x01\x00\x63\x00"):
            file.write_bytes(whole[:start] + bytes_ + whole[start + 4 :])
            if store.has(setting, Member(0)):
                assert np.array_equal(store.load(setting, Member(0)).scores, scores)
                assert store.load_model(setting, Member(0)) == b"model"
                kept += 1
    assert kept < len(whole)


@pytest.mark.parametrize("name", ["x;=3+3;", "x\t@SUM(1)", 'a;"+1+1";', "b\n=1+1", "c;'=2"])
def test_an_id_stays_text_wherever_a_spreadsheet_splits_the_line(tmp_path, name):
    described = {"ids": [name, "other"], "is_train": [True, False], "removed": [name]}
    folder = oneout.from_scores([0.9, 0.9], [[0.9, 0.1]], **described).save(tmp_path / "audit")
    for separator in ",;\t":
        rows = csv.reader(io.StringIO((folder / "people.csv").read_text()), delimiter=separator)
        assert not any(cell.lstrip('" ').startswith(tuple("=+@")) for row in rows for cell in row)
    people = read_folder(folder)[1]
    assert (people["id"][0], people["flipped_without"][1]) == (name, name)
