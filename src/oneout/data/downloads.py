"""Finding a published data file on this machine, or fetching it."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from oneout.errors import InputError


@dataclass(frozen=True)
class Download:
    """A published file: where it lies in the data folder, where it comes from, and its hash."""

    file: str
    url: str
    sha256: str

    @property
    def path(self) -> Path:
        folder = os.environ.get("ONEOUT_DATA") or pooch.os_cache("oneout")
        return Path(folder).expanduser().absolute() / self.file

    @property
    def advice(self) -> str:
        return (
            f"Get the file from {self.url} and save it as {self.path}, "
            f"or set ONEOUT_DATA to a folder that holds {self.file}."
        )


def locate(download: Download) -> Path:
    """Return the data folder's copy, else the package's own, else a fresh and checked download."""
    for path in (download.path, Path(__file__).parent / download.file):
        if path.is_file():
            return path
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(
            download.url, f"sha256:{download.sha256}", download.path.name, download.path.parent
        )
    except ValueError as error:
        cause = "the download did not have the published file's hash"
        raise InputError(f"{download.file} is missing, and {cause}. {download.advice}") from error
    except OSError as error:
        cause = f"it could not be downloaded ({type(error).__name__})"
        raise InputError(f"{download.file} is missing, and {cause}. {download.advice}") from error
    return download.path
