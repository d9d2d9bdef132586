"""New people, read as the audited ones were."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oneout.data.dataset import Features
from oneout.data.images.files import image_files, in_grey, read_images
from oneout.data.tables.cells import Cells, cells_of_frame
from oneout.data.tables.features import read_features
from oneout.data.tables.files import read_cells
from oneout.data.tables.form import Form, Precedent
from oneout.data.tables.kinds import Column
from oneout.errors import InputError


class NewPeople(NamedTuple):
    """`unknown` names the columns in which each one's value is unlike any that the audit saw."""

    ids: list[str]
    features: Features
    unknown: list[str]


def from_path(inputs: Mapping[str, Any], path: Path, form: Form) -> NewPeople:
    """Read a table, or a folder of images."""
    if inputs["kind"] == "table":
        wanted = [column["name"] for column in inputs["features"]]
        return _from_cells(inputs, read_cells(path, wanted, form), form)
    if not (files := image_files(path)):
        raise InputError(f"These models take a folder of images, and {path} is none.")
    return _from_images(inputs, files, [file.relative_to(path).as_posix() for file in files])


def from_frame(inputs: Mapping[str, Any], frame: pd.DataFrame) -> NewPeople:
    """Read the audited feature columns, or the images in a column `path`."""
    if inputs["kind"] == "table":
        return _from_cells(inputs, cells_of_frame("The data frame", frame), Form())
    if "path" not in frame or frame.empty:
        raise InputError("These models take images, so the data frame needs a column `path`.")
    paths = list(map(str, frame["path"]))
    return _from_images(inputs, list(map(Path, paths)), paths)


def _from_cells(inputs: Mapping[str, Any], cells: Cells, form: Form) -> NewPeople:
    columns = [Column(c["name"], c["kind"], tuple(c["levels"])) for c in inputs["features"]]
    frame, _ = read_features(cells, columns, form, Precedent(**inputs["precedent"]))
    unknown = np.full(len(frame), "", object)
    for column, seen in zip(columns, inputs["features"], strict=True):
        values = frame[column.name]
        is_known = values.notna()
        if column.kind == "category":
            is_known = values.isin(column.levels)
        elif seen["usual"]:
            is_known = values.between(*seen["usual"])
        unknown[~(is_known | (values.isna() & seen["gaps"]))] += f", {column.name}"
    ids = [str(row + 1) for row in range(len(frame))]
    if inputs["id"] is not None and cells.has(inputs["id"]):
        ids = list(cells.table[cells.find(inputs["id"], "the id")])
    return NewPeople(ids, frame, [names.removeprefix(", ") for names in unknown])


def _from_images(inputs: Mapping[str, Any], files: list[Path], ids: list[str]) -> NewPeople:
    channels, side, _ = inputs["shape"]
    images = read_images(files, side)
    pixels = in_grey(images) if channels == 1 else images
    return NewPeople(ids, pixels.reshape(len(files), -1), [""] * len(files))
