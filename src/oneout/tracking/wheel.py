"""The running oneout as a wheel, for a logged model to install. It is on no index."""

import base64
import hashlib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from oneout.files import CONF, PACKAGE

WHEEL = "Wheel-Version: 1.0\nGenerator: oneout\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_wheel(folder: Path) -> Path:
    """An installed package has no sources to build from, so its files are packed as they lie."""
    installed, plugins = distribution("oneout"), "hydra_plugins/oneout"
    name, roots = f"oneout-{installed.version}", {"oneout": PACKAGE, "oneout/conf": CONF}
    files = {
        f"{place}/{file.relative_to(root).as_posix()}": file.read_bytes()
        for place, root in (roots | {plugins: PACKAGE.parent / plugins}).items()
        for file in sorted(root.rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    }
    about = {each: installed.read_text(each) or "" for each in ("METADATA", "entry_points.txt")}
    files |= {
        f"{name}.dist-info/{k}": text.encode() for k, text in (about | {"WHEEL": WHEEL}).items()
    }
    record = [f"{path},sha256={_digest(content)},{len(content)}" for path, content in files.items()]
    files[f"{name}.dist-info/RECORD"] = "\n".join([*record, f"{name}.dist-info/RECORD,,"]).encode()
    folder.mkdir()
    with zipfile.ZipFile(
        wheel := folder / f"{name}-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED
    ) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return wheel


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
