"""The output folder of sweeps: one folder for each audit, and an index of them."""

import re
from pathlib import Path

from oneout.errors import InputError
from oneout.files import read_json, write_json
from oneout.fingerprints import fingerprint
from oneout.storage.folder import SCORES, stored_summary
from oneout.storage.search_folder import chosen_folder
from oneout.summary import Settings, Summary, picked

FORMAT = 1
KIND = "oneout index"
INDEX = "index.json"


def folder_name(settings: Settings, data_hash: str) -> str:
    """Name an audit's folder so that no other setting or seed shares it.

    >>> folder_name({"dataset": "german", "model": "deep", "seed": 0}, "")[:-8]
    'german-deep-seed0-'
    """
    told = [
        settings.get(key)
        for key in ("dataset", "model", "robustness", "fairness", "remedy", "scale")
    ]
    words = [word for word in told if word not in (None, "none", "paper")]
    words.append(f"seed{settings['seed']}")
    if "loo_index" in settings:
        words.append(
            "alone" if settings["loo_index"] is None else f"without{settings['loo_index']}"
        )
    readable = re.sub(r"[^\w-]+", "_", "-".join(map(str, words)))[:100]
    return f"{readable}-{fingerprint(settings, data_hash)[:8]}"


def check_index(output_dir: Path) -> None:
    """Refuse an output folder whose index.json is someone else's."""
    if (output_dir / INDEX).exists() and read_json(output_dir / INDEX, KIND, FORMAT) is None:
        raise InputError(
            f"{output_dir / INDEX} is not an index of audits of format {FORMAT}, and is left as it "
            "is. Move it, or choose another output_dir."
        )


def audits_in(output_dir: Path) -> dict[Path, Summary]:
    """Return the summary of each audit's folder in the output folder."""
    # An exported report has the summary too, but no scores.
    folders = sorted(scores.parent for scores in output_dir.glob(f"*/{SCORES}"))
    summaries = {folder: stored_summary(folder) for folder in folders}
    return {folder: summary for folder, summary in summaries.items() if summary is not None}


def write_index(output_dir: Path) -> None:
    """List the audits that the folder holds, again if another sweep adds one meanwhile."""
    listed = None
    while (audits := audits_in(output_dir)) != listed:
        entries = [
            {"folder": folder.name, **picked(summary, ("settings", "removals", "exhaustive"))}
            for folder, summary in audits.items()
        ]
        write_json(output_dir / INDEX, {"format": FORMAT, "kind": KIND, "audits": entries})
        listed = audits


def audit_in(folder: Path) -> Path:
    """Return the one audit that a folder stands for, or the folder itself."""
    inside = {} if stored_summary(folder := chosen_folder(folder)) else audits_in(folder)
    return next(iter(inside)) if len(inside) == 1 else folder
