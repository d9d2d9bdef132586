"""A user's folder of images, the paper's two image data sets, and pairs of faces."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from oneout.data.catalogue import load_source
from oneout.data.dataset import EMPTY
from oneout.data.images.files import read_images
from oneout.data.images.folders import load_folder
from oneout.data.images.pairs import PairDataset, Pairs, draw_partners
from oneout.data.radius import radius_of
from oneout.errors import InputError
from oneout.members import Member
from oneout.training.fit import fit_stack
from oneout.training.recipe import Recipe
from oneout.training.scoring import score_people

from support import assert_same_bits, make_data, save_shapes, source_of

OWNERS = np.repeat([3, 0, 4, 1, 2], [2, 5, 3, 2, 8])


def load(folder):
    return load_folder(folder, None, None, None, 0.25, 0)


def test_an_image_is_read_as_it_looks(tmp_path):
    grey = np.arange(64, dtype=np.uint8).reshape(8, 8) * 4
    grey[0, 0] = 255
    image, turned = Image.fromarray(grey), Image.Exif()
    turned[0x0112] = 6
    image.save(tmp_path / "plain.png")
    image.convert("RGB").save(tmp_path / "colour.BMP")
    image.convert("P").save(tmp_path / "palette.gif")
    image.rotate(90).save(tmp_path / "turned.png", exif=turned)
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([grey * (grey < 255), 255 * (grey < 255)]).astype(np.uint8)).save(
        tmp_path / "clear.png"
    )
    assert (read_images(list(tmp_path.iterdir()), 8) == grey).all()


def test_what_systems_and_people_leave_in_a_folder_changes_nothing(tmp_path):
    clean = load(save_shapes(tmp_path))
    for name in (
        ".DS_Store",
        "README.md",
        "bar/Thumbs.db",
        "bar/._0.png",
        "__MACOSX/bar/0.png",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("not an image")
    assert load(tmp_path).fingerprint == clean.fingerprint
    assert (clean.classes, clean.shape, clean.train_rows) == (("bar", "post"), (1, 12, 12), 60)


def test_copies_stay_on_one_side_and_go_together(tmp_path):
    for file in list(save_shapes(tmp_path).glob("bar/*")):
        file.with_stem(f"{file.stem}_copy").write_bytes(file.read_bytes())
    data = load(tmp_path)
    train, test = (
        {row.tobytes() for row in side} for side in np.split(data.features, [data.train_rows])
    )
    assert (data.train_rows, data.possible_removals, train & test) == (90, 60, set())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "empty").mkdir(), "no images: .*empty"),
        (lambda folder: (folder / "bar/x.heic").write_text("?"), r"x\.heic \(not JPEG"),
        (
            lambda f: (f / "bar/0.png").write_bytes((f / "bar/0.png").read_bytes()[:90]),
            r"0\.png \(.*trunc",
        ),
        (lambda folder: (folder / "bar/0.png").rename(folder / "0.png"), "has no class"),
        (lambda folder: (folder / "bar").rename(folder / ".bar"), "two or more classes"),
    ],
)
def test_a_fault_in_a_folder_is_named(tmp_path, spoil, cause):
    spoil(save_shapes(tmp_path))
    with pytest.raises(InputError, match=cause):
        load(tmp_path)


@pytest.mark.parametrize(("norm", "order"), [("l2", 2), ("linf", np.inf)])
def test_the_radius_follows_the_papers_rule(norm, order):
    data = make_data(60, classes=3)
    for choose in (np.min, lambda distances: np.percentile(distances, 1)):
        rows, labels = data.features[:60], data.labels[:60]
        distances = np.linalg.norm(rows[:, None] - rows, order, axis=2)[labels[:, None] < labels]
        assert radius_of(data, norm) == pytest.approx(choose(distances), rel=1e-5)
        data = replace(data, features=data.features[[1, *range(1, 90)]])
    with pytest.raises(InputError, match=r"Set robustness\.radius"):
        radius_of(replace(data, features=0 * data.features), norm)


def faces(owners=OWNERS, redrawn=True, images=None):
    random = np.random.RandomState(0)
    partners = draw_partners(owners, random)
    images = (
        random.randint(256, size=(len(owners), 48), dtype=np.uint8) if images is None else images
    )
    labels, ids = (owners == owners[partners]).astype(int), tuple(map(str, range(len(owners))))
    return PairDataset(
        "faces",
        Pairs(images, partners),
        labels,
        ids,
        ("no", "yes"),
        len(owners),
        loo_indices=owners,
        image_shape=(6, 4, 4),
        owner_ids=tuple("abcde"),
        redrawn=redrawn,
    )


@pytest.mark.parametrize("redrawn", [True, False])
def test_half_of_the_pairs_match_and_only_redrawn_ones_change(redrawn):
    data = faces(redrawn=redrawn)
    first, second = (data.epoch_order(Member(0), epoch, False) for epoch in (0, 1))
    assert (data.labels_of(first).sum(), (set(first) != set(second))) == (10, redrawn)
    assert np.not_equal(*np.divmod(first, 20)).all()


@pytest.mark.parametrize("held", [True, False])
@pytest.mark.parametrize("redrawn", [True, False])
def test_a_removed_person_is_in_no_pair(redrawn, held):
    data = faces(redrawn=redrawn)
    order = data.epoch_order(Member(0, data.rows_of(0)), 3, held)
    assert 0 not in OWNERS[np.array(np.divmod(order[order != EMPTY], 20))]
    assert (
        (order == data.epoch_order(Member(0), 3, held))[order != EMPTY].all()
        if held
        else EMPTY not in order
    )
    involved = [row for row in range(20) if 0 in OWNERS[[row, data.features.partners[row]]]]
    assert (data.removal(0).id, list(data.removal(0).rows)) == ("a", involved)


def test_a_removal_equals_training_on_the_other_peoples_images():
    data, kept = faces(), OWNERS != 0
    recipe = Recipe((5,), 3, 8, 0.01, 1e-7, "reshuffled", filters=(2,))
    (without,) = fit_stack(data, recipe, [Member(0, data.rows_of(0))])
    (smaller,) = fit_stack(
        faces(OWNERS[kept], images=data.features.images[kept]), recipe, [Member(0)]
    )
    assert_same_bits(*(score_people(each, data.features) for each in (without, smaller)))


def test_fashion_mnist_has_the_published_split():
    source = source_of("dataset=fashion_mnist")
    if not Path(source.downloads[0].packaged).exists():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    data, _ = load_source(source)
    assert (data.features.shape, data.train_rows) == ((70_000, 784), 60_000)
    assert (set(np.bincount(data.labels[60_000:])), data.classes[data.labels[0]]) == (
        {1000},
        "ankle boot",
    )


def test_lfw_keeps_each_person_on_one_side_and_names_nobody(published):
    data, split = load_source(source_of("dataset=lfw"))
    assert (data.train_rows, data.features.shape) == (6_873, (9_164, 6 * 64 * 64))
    assert len({*split.train, *split.test}) == len(split.train + split.test) == 1_680
    assert (data.features.partners[6_873:] >= 6_873).all()
    assert (data.labels[:6_873].sum(), data.labels[6_873:].sum()) == (3_436, 1_145)
    assert all(person.removeprefix("person ").isdigit() for person in data.owner_ids)
