"""The spec of a stored audit. Release 0.1 stored none, so there it is rebuilt from the command."""

import json
from pathlib import Path

from oneout.cli.configs import compose, parsed
from oneout.cli.overrides import overrides_of
from oneout.config import configured
from oneout.errors import InputError
from oneout.files import CONF
from oneout.methods.estimator import BUILT_IN
from oneout.result import Audit
from oneout.spec.audit import AuditSpec
from oneout.spec.data import DataSet, InMemory, UserFile
from oneout.spec.keys import audit_spec
from oneout.storage.folder import COMMAND
from oneout.summary import Settings

RENAMED = {"groups": "group", "features": "feature", "categories": "category"}


def spec_in(audit: Audit) -> AuditSpec | None:
    """Return None unless the audit can be made again from its folder."""
    if audit.spec is not None:
        rows = audit.spec.dataset
        if isinstance(rows, UserFile):
            return audit.spec.changed(folder=_folder_with(rows.file, audit.spec.folder))
        return None if isinstance(rows, InMemory) else audit.spec
    if audit.command is not None:
        return _of_command(audit.command)
    return _of_sweep(dict(audit.summary["settings"]))


def needs_trust(spec: AuditSpec) -> bool:
    """Whether making the audit again would import or fetch something that the spec names."""
    code = [
        spec.network,
        spec.robustness.objective,
        spec.model.pretrained,
        spec.fit,
        spec.estimator not in (None, "network", *BUILT_IN),
    ]
    if isinstance(dataset := spec.dataset, DataSet):
        is_known = (CONF / "dataset" / f"{dataset.name}.yaml").exists()
        published = configured("search", {"dataset": dataset.name if is_known else None})["dataset"]
        files = [
            (each["file"], each["url"], each.get("packaged")) for each in published["downloads"]
        ]
        code += [
            dataset.loader,
            *((d.file, d.url, d.packaged) not in files for d in dataset.downloads),
        ]
    return any(code)


def _folder_with(file: str, folder: str | None) -> str:
    """Look in the working folder for a file that is no longer where it was."""
    return folder if folder and Path(folder, file).exists() else str(Path.cwd())


def _of_command(content: bytes) -> AuditSpec:
    try:
        command = json.loads(content)
        if command.pop("format") != 1:
            raise ValueError("this release reads format 1")
        fields = {key: command.pop(key) for key in ("network", "threshold")}
        fields["folder"] = _folder_with(command["file"], command.pop("folder"))
        fields["estimator"], keys = command.pop("model"), parsed(_plain(command.pop("overrides")))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{COMMAND} cannot be read: {error}") from error
    rows = {RENAMED.get(key, key): value for key, value in command.items()}
    return audit_spec(keys, rows | {"kind": "user file"}, fields).spec


def _of_sweep(settings: Settings) -> AuditSpec | None:
    """The settings of a sweep are its keys."""
    if "dataset.train_rows" not in settings or {"dataset.loader", "robustness.objective"} & set(
        settings
    ):
        return None
    if not (CONF / "model" / f"{settings['model']}.yaml").exists():
        settings["model.name"] = settings.pop("model")
    return compose(_plain(overrides_of(settings))).spec


def _plain(overrides: list[str]) -> list[str]:
    """Hydra's own keys change no result, and one of them can import a package."""
    return [each for each in overrides if not each.lstrip("+~ ").startswith("hydra")]
