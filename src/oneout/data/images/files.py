"""A user's image files, read as they look in a viewer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from oneout.data.tables import limits
from oneout.errors import InputError

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")
NOT_IMAGES = (".csv", ".db", ".ini", ".json", ".md", ".txt", ".xml", ".xmp", ".yaml")
LARGEST_SIDE = 32
NAMED_FAULTS = 10

Result = TypeVar("Result")


def is_hidden(path: Path) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def image_files(folder: Path) -> list[Path]:
    """Return the files at any depth, but for hidden ones and those that only describe images."""
    found = sorted(folder.rglob("*"), key=lambda file: file.as_posix())
    files = [f for f in found if not f.is_dir() and not is_hidden(f.relative_to(folder))]
    return [file for file in files if file.suffix.lower() not in NOT_IMAGES]


def common_side(files: Sequence[Path]) -> int:
    """Return the longest side among the images, up to LARGEST_SIDE."""
    return min(max(_each(files, lambda image: max(image.size))), LARGEST_SIDE)


def read_images(files: Sequence[Path], side: int) -> NDArray[np.uint8]:
    """Return [image, channel, height, width] in colour, each stretched to a square."""
    limits.check("The folder", len(files) * 3 * side**2, limits.PIXELS, f"values at {side} pixels")
    return np.array(_each(files, lambda image: _pixels(image, side)))


def in_grey(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(images.mean(axis=1, keepdims=True, dtype=np.float32).round(), np.uint8)


def _pixels(image: Image.Image, side: int) -> NDArray[np.uint8]:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        # Converting 16 bits to 8 would clip them.
        image = Image.fromarray((np.asarray(image).clip(0, 65_535) // 257).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    small = image.convert("RGB").resize((side, side), Image.Resampling.BILINEAR)
    return np.asarray(small).transpose(2, 0, 1)


def _each(files: Sequence[Path], read: Callable[[Image.Image], Result]) -> list[Result]:
    """Read every file, and then name those that failed."""
    results, faults = [], []
    for file in files:
        try:
            with Image.open(file, formats=FORMATS) as image:
                results.append(read(image))
        except UnidentifiedImageError:
            faults.append(f"{file} (not JPEG, PNG, WebP, BMP, GIF, TIFF or PPM)")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            faults.append(f"{file} ({error})")
    if faults:
        more = f"; and {len(faults) - NAMED_FAULTS:,} more" if len(faults) > NAMED_FAULTS else ""
        raise InputError(
            f"Mend or remove the unreadable images: {'; '.join(faults[:NAMED_FAULTS])}{more}."
        )
    return results
