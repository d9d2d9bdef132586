"""New people, read as the audited ones were."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from oneout.data.dataset import Features
from oneout.data.images.files import image_files, in_grey, read_images
from oneout.data.matrices import as_table
from oneout.data.native import as_pandas
from oneout.data.tables.advice import Misfits, for_gaps
from oneout.data.tables.cells import Cells, cells_of_frame
from oneout.data.tables.features import read_features
from oneout.data.tables.files import read_cells
from oneout.data.tables.form import Form, Precedent
from oneout.data.tables.gaps import with_gaps
from oneout.data.tables.kinds import Column
from oneout.errors import InputError
from oneout.serving.described import Feature, Inputs, is_readable, kind_in_python


class NewPeople(NamedTuple):
    """`unknown` names the columns in which each one's value is unlike any that the audit saw."""

    ids: list[str]
    features: Features
    unknown: list[str]


def from_path(inputs: Inputs, path: Path, form: Form) -> NewPeople:
    """Read a table, or a folder of images."""
    if inputs["kind"] == "images":
        if not (files := image_files(path)):
            raise InputError(f"These models take a folder of images, and {path} is none.")
        return _from_images(inputs, files, [file.relative_to(path).as_posix() for file in files])
    if inputs["kind"] == "sparse":
        raise InputError("These models take a sparse matrix. Score one with oneout.load(…).score.")
    for feature in inputs["features"]:
        if not is_readable(feature):
            raise InputError(
                f"The column {feature['name']} held values in Python that a file's words cannot "
                "stand for, such as free text, objects, or two spellings of one word. Score "
                "a data frame, with oneout.load(…).score."
            )
    wanted = [feature["name"] for feature in inputs["features"]]
    form = replace(form, no_header=form.no_header or bool(inputs["precedent"].get("widths")))
    people = _from_cells(inputs, read_cells(path, wanted, form), form, for_gaps, {})
    if inputs["kind"] == "table":
        return people
    columns = (_typed(people.features[each["name"]], each) for each in inputs["features"])
    return people._replace(features=as_audited(inputs, pd.concat(columns, axis=1)))


def as_frame(inputs: Inputs, people: Any) -> pd.DataFrame:
    """A series of the features, or a dictionary of single values, is one person."""
    names = [each["name"] for each in inputs.get("features", ())]
    if isinstance(people, pd.Series) and names and set(names) <= set(people.index):
        return people.to_frame().T.infer_objects()
    if isinstance(people, dict) and all(map(pd.api.types.is_scalar, people.values())):
        return pd.DataFrame([people])
    return as_table(as_pandas(people))


def from_frame(inputs: Inputs, frame: pd.DataFrame) -> NewPeople:
    """Read the audited feature columns, or the images in a column `path`."""
    if inputs["kind"] == "table":
        if inputs["id"] and inputs["id"] in frame.index.names and inputs["id"] not in frame:
            frame = frame.reset_index(inputs["id"])
        numbers = _plain_numbers(inputs, frame)
        cells = cells_of_frame("The data frame", frame.drop(columns=list(numbers)))
        return _from_cells(
            inputs, cells, Form(decimal="point" if numbers else None), lambda _: "", numbers
        )
    if inputs["kind"] != "images":
        return _from_python(inputs, frame)
    if "path" not in frame or frame.empty:
        raise InputError("These models take images, so the data frame needs a column `path`.")
    paths = list(map(str, frame["path"]))
    return _from_images(inputs, list(map(Path, paths)), paths)


def from_matrix(inputs: Inputs, matrix: Any) -> NewPeople:
    """Read a sparse matrix, or the same rows with their zeros."""
    from scipy import sparse

    rows = matrix.tocsr() if sparse.issparse(matrix) else sparse.csr_matrix(np.asarray(matrix))
    count, (width,) = rows.shape[0], inputs["shape"]
    if not count:
        raise InputError("There is nobody to score.")
    if rows.shape[1] != width:
        raise InputError(f"The audited X had {width} columns, and this {rows.shape[1]}.")
    return NewPeople(list(map(str, range(count))), rows, [""] * count)


def _plain_numbers(inputs: Inputs, frame: pd.DataFrame) -> dict[str, Any]:
    """Return the numeric features that need not be read as text. One stays, to carry the rows.

    If any of them is text, the others help to settle its decimal mark, so none is spared.
    """
    names = [each["name"] for each in inputs["features"] if each["kind"] == "number"]
    if inputs["precedent"].get("missing") or not frame.columns.is_unique:
        return {}
    if not all(name in frame and frame[name].dtype in ("float64", "int64") for name in names):
        return {}
    found = {name: frame[name].to_numpy(float) for name in names[1:] if name != inputs["id"]}
    return {name: values for name, values in found.items() if not np.isinf(values).any()}


def _from_cells(
    inputs: Inputs,
    cells: Cells,
    form: Form,
    advice: Callable[[Misfits], str],
    numbers: Mapping[str, Any],
) -> NewPeople:
    precedent = Precedent(**inputs["precedent"])
    form = replace(form, missing=(*precedent.missing, *form.missing))
    cells = with_gaps(cells, form, inputs["id"])
    columns = [Column(c["name"], c["kind"], tuple(c["levels"])) for c in inputs["features"]]
    as_text = [column for column in columns if column.name not in numbers]
    frame, _ = read_features(cells, as_text, form, precedent, advice)
    read: dict[Any, Any] = dict(frame.items()) | dict(numbers)
    frame = pd.DataFrame({column.name: read[column.name] for column in columns}, copy=False)
    ids = [str(row + 1) for row in range(len(frame))]
    if inputs["id"] is not None and cells.has(inputs["id"]):
        ids = list(cells.table[cells.find(inputs["id"], "the id")])
    return NewPeople(ids, frame, _unknown(inputs, frame, "levels"))


def _from_python(inputs: Inputs, frame: pd.DataFrame) -> NewPeople:
    """The model gets the values as given. A frame's columns go by name, an array's by position."""
    names = [feature["name"] for feature in inputs["features"]]
    if frame.empty:
        raise InputError("There is nobody to score.")
    if inputs["kind"] == "array":
        if frame.shape[1] != len(names):
            raise InputError(f"The audited X had {len(names)} columns, and this {frame.shape[1]}.")
        if set(map(str, frame.columns)) != set(names):
            frame = frame.set_axis(names, axis="columns")
    frame = frame.set_axis(list(map(str, frame.columns)), axis="columns")
    for feature in inputs["features"]:
        if (count := list(frame).count(name := feature["name"])) != 1:
            raise InputError(
                f"The people need one column {name!r}, and have {count}. Give a data frame."
            )
        kind = kind_in_python(frame[name])
        was_bool, is_bool = feature["dtype"].startswith("bool"), frame[name].dtype.kind == "b"
        is_alike = feature["kind"] in (kind, "category") and (is_bool or not was_bool)
        if not is_alike and frame[name].notna().any():
            raise InputError(
                f"The column {name!r} was {feature['dtype']}, and is {frame[name].dtype}."
            )
    frame = frame[names]
    return NewPeople(
        list(map(str, frame.index)), as_audited(inputs, frame), _unknown(inputs, frame, "values")
    )


def _typed(column: "pd.Series[Any]", feature: Feature) -> "pd.Series[Any]":
    """Give a file's column the values that it had in Python, and the type if that loses nothing."""
    if values := feature.get("values"):
        value_of = dict(zip(feature["levels"], values, strict=True))
        column = column.map(lambda word: value_of.get(word, word))
    if feature.get("gap_types") == ["NoneType"]:
        return column.astype(object).where(column.notna(), None)
    with suppress(TypeError, ValueError):
        typed = column.astype(pd.api.types.pandas_dtype(feature["dtype"]))
        is_same = (typed.astype(object) == column).fillna(False) | (typed.isna() & column.isna())
        if is_same.all() or pd.api.types.is_float_dtype(typed):
            return typed
    return column


def as_audited(inputs: Inputs, frame: pd.DataFrame) -> Features:
    if inputs["kind"] == "array":
        return frame.to_numpy().reshape(-1, *inputs["shape"])
    coded = [each for each in inputs["features"] if each["dtype"].endswith("category")]
    frame = frame.assign(**{each["name"]: _recoded(frame[each["name"]], each) for each in coded})
    labels = [tuple(each) if isinstance(each, list) else each for each in inputs["labels"]]
    return frame.set_axis(pd.Index(labels), axis="columns")


def _recoded(column: "pd.Series[Any]", feature: Feature) -> Any:
    """Some models go by a category's code, so the codes must be those of the training rows."""
    if values := feature["values"]:
        known: pd.Index[Any] = pd.Index(values)
        codes = known.get_indexer(pd.Index(column.astype(object)))
        return pd.Categorical.from_codes(codes, known, "ordered" in feature["dtype"])
    if list(map(str, getattr(column.dtype, "categories", ()))) != list(feature["levels"]):
        raise InputError(
            f"The column {feature['name']!r} needs the categories that it had in the audit, in "
            "the same order. Cast it with astype, to the dtype of the training rows."
        )
    return column


def _unknown(inputs: Inputs, frame: pd.DataFrame, known: Literal["levels", "values"]) -> list[str]:
    unknown = np.full(len(frame), "", object)
    for seen in inputs["features"]:
        values = frame[seen["name"]].array
        is_known = ~(is_gap := np.asarray(values.isna()))
        if seen["kind"] == "category" and (categories := seen[known]) is not None:
            is_known = pd.Index(np.asarray(values, object), dtype=object).isin(categories)
        elif seen["usual"] and is_known.any():
            numbers, (low, high) = values.to_numpy(float, na_value=np.nan), seen["usual"]
            is_known = (low <= numbers) & (numbers <= high)
        unknown[~(is_known | (is_gap & seen["gaps"]))] += f", {seen['name']}"
    return [names.removeprefix(", ") for names in unknown]


def _from_images(inputs: Inputs, files: list[Path], ids: list[str]) -> NewPeople:
    channels, side, _ = inputs["shape"]
    images = read_images(files, side)
    pixels = in_grey(images) if channels == 1 else images
    return NewPeople(ids, pixels.reshape(len(files), -1), [""] * len(files))
