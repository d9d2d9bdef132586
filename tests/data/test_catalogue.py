import hashlib
import json
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

from oneout.data.catalogue import load_source
from oneout.data.downloads import Download, locate
from oneout.data.encoding import Encoding, encoded
from oneout.data.splits import write_split
from oneout.errors import InputError

from support import GERMAN, source_of


def source(*overrides):
    return source_of(*overrides)


@pytest.fixture
def data_folder(tmp_path, monkeypatch):
    (tmp_path / "data/german").mkdir(parents=True)
    monkeypatch.setenv("ONEOUT_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


def test_german_ships_with_the_package(data_folder):
    data = encoded(load_source(source())[0])
    assert source().downloads[0].checksum.endswith(hashlib.sha256(GERMAN.read_bytes()).hexdigest())
    assert (data.features.shape, data.train_rows) == ((1000, 61), 800)
    assert (data.classes, data.labels.sum()) == (("bad", "good"), 700)
    assert [data.labels[data.ids.index(row)] for row in ("1", "2")] == [1, 0]
    np.testing.assert_allclose(data.features[:800].mean(axis=0), 0, atol=1e-5)
    np.testing.assert_allclose(data.features[:800].std(axis=0), 1, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "train", "test", "features", "positives"),
    [("adult", 14_991, 15_171, 96, 7_508), ("seizure", 7_950, 3_550, 178, 2_300)],
)
def test_published_files_give_the_recipes_shapes(published, name, train, test, features, positives):
    data = encoded(load_source(source(f"dataset={name}"))[0])
    assert (data.features.shape, data.train_rows) == ((train + test, features), train)
    assert (data.labels.sum(), len(set(data.ids))) == (positives, train + test)


def test_the_first_removals_are_spread_over_the_training_rows():
    data, split = load_source(source())
    rows = [data.rows_of(index)[0] for index in range(100)]
    assert [data.ids[row] for row in rows] == split.train[:100]
    assert np.histogram(rows, bins=4, range=(0, 800))[0].min() > 10


def test_only_split_seed_moves_the_split():
    usual, reseeded, resplit = (
        load_source(source(override))[1]
        for override in ("seed=0", "seed=1", "dataset.split_seed=1")
    )
    assert usual == reseeded
    assert usual.train[:3] == ["994", "860", "299"]
    assert set(usual.test) != set(resplit.test)


@pytest.mark.parametrize("scaling", ["standard", "minmax"])
def test_test_rows_do_not_reach_the_encoding(scaling):
    table = pd.DataFrame({"n": [1.0, 2, 4, 3], "c": pd.Categorical(list("abac"))})
    first, second = (
        Encoding.of(each[:3], scaling).apply(each)
        for each in (table, table.assign(n=[1.0, 2, 4, 1000]))
    )
    assert np.array_equal(first[:3], second[:3])
    assert np.isfinite(second).all()


def test_a_split_file_decides_the_rows(tmp_path):
    data, split = load_source(source("dataset.split_seed=5"))
    write_split(split, tmp_path / "split.json")
    again, _ = load_source(replace(source(), split_file=tmp_path / "split.json"))
    assert again.fingerprint == data.fingerprint != load_source(source())[0].fingerprint


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"test": ["1"]}, "row '1' twice"),
        ({"test": ["1001"]}, "no such row"),
        ({"test": []}, "one test row"),
        ({"dataset": "adult"}, "a split of adult"),
        ({"format": 2}, "its format is 2"),
    ],
)
def test_a_bad_split_file_is_named(tmp_path, change, cause):
    good = {"format": 1, "dataset": "german", "seed": 0, "train": ["1", "2"], "test": ["3"]}
    (tmp_path / "split.json").write_text(json.dumps(good | change))
    with pytest.raises(InputError, match=cause):
        load_source(replace(source(), split_file=tmp_path / "split.json"))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig") + b"\r\n\r\n",
        lambda text: text.replace(" ", "\t").encode("utf-16"),
        lambda text: ("Crédit allemand\n\n" + text.replace(" ", ";")).encode("cp1252"),
        lambda text: text.replace("\n", " \n").strip().encode(),
    ],
)
def test_a_resaved_file_gives_the_same_data(data_folder, resave):
    packaged, _ = load_source(source())
    (data_folder / "german/german.data").write_bytes(resave(GERMAN.read_text()))
    assert load_source(source())[0].fingerprint == packaged.fingerprint


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:40_000], r"line 50\d has \d+ values"),
        (lambda content: b"".join(content.splitlines(True)[:900]), "900 rows of data"),
        (lambda content: content.replace(b" 5951 ", b" 59o1 "), "line 2, column 5 holds '59o1'"),
        (lambda content: content.replace(b" 5951 ", b" 5952 "), "differ from the published"),
        (lambda content: b"<html>Not found</html>", "0 rows of data|no columns"),
        (lambda content: b"", "0 rows of data"),
        (lambda content: bytes(range(256)) * 9, "not a text file"),
    ],
)
def test_a_damaged_file_is_named(data_folder, damage, cause):
    (data_folder / "german/german.data").write_bytes(damage(GERMAN.read_bytes()))
    with pytest.raises(InputError, match=f"german.data is damaged: .*({cause}).* https://"):
        load_source(source())


@pytest.fixture
def mirror(tmp_path):
    """A server on 127.0.0.1 that has /rows.csv."""
    (tmp_path / "rows.csv").write_bytes(b"1,2\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever).start()
        yield f"http://127.0.0.1:{web.server_port}"
        web.shutdown()


def test_a_missing_file_is_downloaded(data_folder, mirror):
    download = Download(
        "toy/rows.csv", f"{mirror}/rows.csv", "sha256:" + hashlib.sha256(b"1,2\n").hexdigest()
    )
    assert locate(download) == data_folder / "toy/rows.csv"
    assert (data_folder / "toy/rows.csv").read_bytes() == b"1,2\n"


@pytest.mark.parametrize(("name", "cause"), [("rows.csv", "hash"), ("gone", "not be downloaded")])
def test_a_failed_download_says_where_to_get_and_put_the_file(data_folder, mirror, name, cause):
    with pytest.raises(InputError, match=cause) as error:
        locate(Download("toy/rows.csv", f"{mirror}/{name}", "sha256:" + "0" * 64))
    assert f"from {mirror}/{name} and save it as {data_folder}/toy/rows.csv" in str(error.value)
    assert not list((data_folder / "toy").iterdir())
