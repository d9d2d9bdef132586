"""A trained member as the bytes of one cache file, which give it back bit for bit."""

import struct
import zlib
from typing import BinaryIO

import numpy as np

from oneout.engine.stacks import Trained
from oneout.measures.decisions import Prediction

HEADER = struct.Struct("<4Q")
"""The number of people and of classes, and the sizes of the compressed part and of the model."""
CHECKSUM = struct.Struct("<I")
OFFSET = 128
"""With it, a small difference of either sign has three bytes of zeros."""


def packed(trained: Trained) -> bytes:
    """Of two probabilities, the larger is 1 less the smaller but for its last bits.

    So only the smaller is stored as it is, which nearly halves the cache.
    """
    scores, decisions = trained.prediction
    plain, small = scores.astype(np.float32, casting="no"), [decisions.astype(np.int16)]
    if scores.shape[1] == 2:
        first, second = scores.T
        is_first = first <= second
        plain, larger = np.where(is_first, first, second), np.where(is_first, second, first)
        rest = larger.view(np.int32) - (1 - plain).view(np.int32)
        small += [is_first ^ (decisions == 1), (rest + OFFSET).view(np.int8).reshape(-1, 4).T]
    compressed = zlib.compress(b"".join(each.tobytes() for each in small), 1)
    header = HEADER.pack(*scores.shape, len(compressed), len(trained.model))
    content = b"".join([header, compressed, plain.tobytes(), trained.model])
    return content + CHECKSUM.pack(zlib.crc32(content))


def is_whole(content: bytes) -> bool:
    return len(content) > HEADER.size and content[-4:] == CHECKSUM.pack(zlib.crc32(content[:-4]))


def read_prediction(file: BinaryIO) -> Prediction:
    people, classes, size, _ = HEADER.unpack(file.read(HEADER.size))
    small = zlib.decompress(file.read(size))
    decisions = np.frombuffer(small, np.int16, people).astype(np.int64)
    plain = np.fromfile(file, np.float32, people * (1 if classes == 2 else classes))
    if classes != 2:
        return Prediction(plain.reshape(people, classes), decisions)
    is_first = np.frombuffer(small, bool, people, 2 * people) ^ (decisions == 1)
    rest = np.frombuffer(small, np.int8, offset=3 * people).reshape(4, -1).T.copy().view(np.int32)
    larger = ((1 - plain).view(np.int32) + rest.ravel() - OFFSET).view(np.float32)
    both = np.where(is_first, plain, larger), np.where(is_first, larger, plain)
    return Prediction(np.column_stack(both), decisions)


def model_in(content: bytes) -> bytes:
    return content[-4 - HEADER.unpack_from(content)[3] : -4]
