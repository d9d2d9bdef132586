"""A trained member as compact bytes, which a worker sends and the cache keeps as they are."""

import io
import struct
import zlib
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from oneout.measures.decisions import Prediction

HEADER = struct.Struct("<4Q")
"""The number of people and of classes, and the sizes of the compressed part and of the model."""
NOBODY = Prediction(np.zeros((0, 1)), np.zeros(0, np.int64))
CHECKSUM = struct.Struct("<I")
OFFSET = 128
"""With it, a small difference of either sign has three bytes of zeros."""


@dataclass(frozen=True)
class Trained:
    """A member's prediction, bit for bit, and its model if that is kept."""

    content: bytes

    @classmethod
    def of(cls, prediction: Prediction | None, model: bytes = b"") -> "Trained":
        return cls(_packed(prediction or NOBODY, model))

    @property
    def is_whole(self) -> bool:
        body, checksum = self.content[: -CHECKSUM.size], self.content[-CHECKSUM.size :]
        return len(body) >= HEADER.size and checksum == CHECKSUM.pack(zlib.crc32(body))

    @property
    def prediction(self) -> Prediction:
        return read_prediction(io.BytesIO(self.content))

    @property
    def model(self) -> bytes:
        return read_model(io.BytesIO(self.content))


def _packed(prediction: Prediction, model: bytes) -> bytes:
    """Of two probabilities, the larger is 1 less the smaller but for its last bits.

    So only the smaller is stored as it is, which nearly halves the cache.
    """
    scores, decisions = prediction
    plain, small = scores.astype(_kind(scores.shape[1]), casting="no"), [decisions.astype(np.int16)]
    if scores.shape[1] == 2:
        first, second = scores.T
        is_first = first <= second
        plain, larger = np.where(is_first, first, second), np.where(is_first, second, first)
        rest = larger.view(np.int32) - (1 - plain).view(np.int32)
        small += [is_first ^ (decisions == 1), (rest + OFFSET).view(np.int8).reshape(-1, 4).T]
    compressed = zlib.compress(b"".join(each.tobytes() for each in small), 1)
    header = HEADER.pack(*scores.shape, len(compressed), len(model))
    content = b"".join([header, compressed, plain.tobytes(), model])
    return content + CHECKSUM.pack(zlib.crc32(content))


def _kind(columns: int) -> np.dtype[Any]:
    """One column holds amounts."""
    return np.dtype(np.float64 if columns == 1 else np.float32)


def read_prediction(file: BinaryIO) -> Prediction:
    people, classes, size, _ = HEADER.unpack(file.read(HEADER.size))
    small = zlib.decompress(file.read(size))
    decisions = np.frombuffer(small, np.int16, people).astype(np.int64)
    kind, columns = _kind(classes), 1 if classes == 2 else classes
    plain = np.frombuffer(file.read(kind.itemsize * people * columns), kind)
    if classes != 2:
        return Prediction(plain.reshape(people, classes).copy(), decisions)
    is_first = np.frombuffer(small, bool, people, 2 * people) ^ (decisions == 1)
    rest = np.frombuffer(small, np.int8, offset=3 * people).reshape(4, -1).T.copy().view(np.int32)
    larger = ((1 - plain).view(np.int32) + rest.ravel() - OFFSET).view(np.float32)
    both = np.where(is_first, plain, larger), np.where(is_first, larger, plain)
    return Prediction(np.column_stack(both), decisions)


def read_model(file: BinaryIO) -> bytes:
    *_, size = HEADER.unpack(file.read(HEADER.size))
    file.seek(-size - CHECKSUM.size, io.SEEK_END)
    return file.read(size)
