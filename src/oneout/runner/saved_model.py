"""A user's fitted model, from a file or from MLflow. Loading it runs its code."""

import hashlib
import re
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

from oneout.errors import InputError

ADDRESS = re.compile(r"[a-z][\w+-]+:/")
LIBRARIES = ("numpy", "pandas", "sklearn", "lightgbm", "xgboost", "catboost")


def names_saved_model(text: str, folder: Path) -> bool:
    return bool(ADDRESS.match(text)) or (folder / text).exists()


def load_saved(text: str, folder: Path) -> tuple[Any, str]:
    """Return the model, and a name for this version of it. Its modules may be in the folder."""
    from sklearn.exceptions import InconsistentVersionWarning

    if not names_saved_model(text, folder):
        raise InputError(f"There is no saved model {text}.")
    if str(folder.absolute()) not in sys.path:
        sys.path.insert(0, str(folder.absolute()))
    with warnings.catch_warnings():
        # scikit-learn does not promise that another version's model decides as it did.
        warnings.simplefilter("error", InconsistentVersionWarning)
        try:
            model, which = _loaded(text, folder)
            return model, f"{text} ({which})"
        except InconsistentVersionWarning as error:
            raise InputError(
                f"{text} was saved with scikit-learn {error.original_sklearn_version}, and this is "
                f"{version('scikit-learn')}. Install oneout beside the model's own versions."
            ) from error
        except Exception as error:
            cause = str(error).partition("\n")[0]
            used = [name for name in LIBRARIES if name in sys.modules]
            here = ", ".join(f"{name} {sys.modules[name].__version__}" for name in used)
            raise InputError(
                f"{text} cannot be loaded. {type(error).__name__}: {cause}. It needs the libraries "
                f"and versions that saved it, and here are {here}."
            ) from error


def _loaded(text: str, folder: Path) -> tuple[Any, str]:
    path = folder / text
    if path.is_dir() or not path.exists():
        from oneout.tracking.users_model import load_logged

        return load_logged(str(path) if path.exists() else text, folder)
    with path.open("rb") as file:
        digest = f"SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
    if path.suffix.lower() == ".skops":
        from skops import io

        return io.load(path, trusted=io.get_untrusted_types(file=path)), digest
    import joblib

    return joblib.load(path), digest
