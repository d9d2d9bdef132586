"""Finding a published data file on this machine, or fetching it."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tarfile import TarError
from zipfile import BadZipFile

from oneout.errors import InputError


@dataclass(frozen=True)
class Download:
    """A published file: where it lies in the data folder, where it comes from, and its hash.

    `checksum` is written as `sha256:…`. `packaged` is where a system's package puts the file. A
    file with no `url` may not be shared, and users supply a copy.
    """

    file: str
    url: str | None
    checksum: str
    packaged: str | None = None

    @property
    def path(self) -> Path:
        import pooch

        folder = os.environ.get("ONEOUT_DATA") or pooch.os_cache("oneout")
        return Path(folder).expanduser().absolute() / self.file

    @property
    def advice(self) -> str:
        return (
            f"Get the file from {self.url or 'its owner'} and save it as {self.path}, "
            f"or set ONEOUT_DATA to a folder that holds {self.file}."
        )


@contextmanager
def reading(download: Download) -> Iterator[Path]:
    """Yield the file's path. A parsing error in the block says where to get a good copy."""
    path = locate(download)
    try:
        yield path
    except InputError:
        raise
    except (OSError, ValueError, EOFError, TarError, BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged: {error}. {download.advice}") from error


def check_bytes(download: Download) -> None:
    """Find or fetch a file that must be the published one, byte for byte."""
    algorithm, _, expected = download.checksum.partition(":")
    with reading(download) as path, path.open("rb") as file:
        if hashlib.file_digest(file, algorithm).hexdigest() != expected:
            raise ValueError("its hash is not the published file's")


def locate(download: Download) -> Path:
    """Return the data folder's copy, else a packaged one, else a fresh and checked download."""
    packaged = Path(download.packaged or Path(__file__).parent / download.file)
    # A copy may have a longer name, as lfw-subset.tgz has.
    copies = sorted(download.path.parent.glob(f"{download.path.stem}-*{download.path.suffix}"))
    for path in (download.path, *copies, packaged):
        if path.is_file():
            return path
    if download.url is None:
        raise InputError(f"{download.file} is missing, and is not public. {download.advice}")
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(download.url, download.checksum, download.path.name, download.path.parent)
    except ValueError as error:
        cause = "the download did not have the published file's hash"
        raise InputError(f"{download.file} is missing, and {cause}. {download.advice}") from error
    except OSError as error:
        cause = f"it could not be downloaded ({type(error).__name__})"
        raise InputError(f"{download.file} is missing, and {cause}. {download.advice}") from error
    return download.path
