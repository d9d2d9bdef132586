"""Where runs are kept: a SQLite file that is safe to create, share and move, or a given server."""

import os
import signal
import sqlite3
import sys
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy.exc import SQLAlchemyError

from oneout.errors import InputError
from oneout.files import ignore_in_git, replacing

# MLflow imports polars, if it is there, after which Ctrl-C would no longer end a wait.
if sys.platform != "win32":
    signal.siginterrupt(signal.SIGINT, True)

SQLITE = "sqlite:///"
# Experiments with this tag keep their artifacts beside the database, wherever that moves.
BESIDE_DATABASE = "oneout.artifacts_beside_database"


@dataclass(frozen=True)
class Backend:
    """An open tracking store. `database` is None unless it is a SQLite file."""

    uri: str
    database: Path | None
    client: MlflowClient

    def writing(self) -> AbstractContextManager[object]:
        """Take turns with other processes on a SQLite file."""
        return _lock(self.database) if self.database else nullcontext()

    def experiment(self, name: str) -> str:
        """Return the id of the experiment that MLflow's variables name, or else of this one.

        It is created, or restored if it was deleted.
        """
        if not (named := os.environ.get("MLFLOW_EXPERIMENT_NAME")) and (
            number := os.environ.get("MLFLOW_EXPERIMENT_ID")
        ):
            return str(self.client.get_experiment(number).experiment_id)
        name = named or name
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            if self.database is None:
                return self.client.create_experiment(name)
            location = _artifact_location(self.database, name)
            return self.client.create_experiment(name, location, {BESIDE_DATABASE: name})
        if experiment.lifecycle_stage == "deleted":
            # MLflow keeps a deleted experiment's name taken.
            self.client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)


def open_backend(folder: Path, create: bool = True) -> Backend:
    """Open `MLFLOW_TRACKING_URI` if it is set, else `mlflow.db` in the folder."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(folder / "mlflow.db")
    database = None
    try:
        if uri.startswith(SQLITE):
            database = folder / unquote(uri.removeprefix(SQLITE).partition("?")[0])
            if not create and not database.exists():
                raise InputError(f"There is no {database}. Run an audit in this folder first.")
            uri = _sqlite_uri(database)
            _prepare(database)
        client = MlflowClient(uri)
        client.search_experiments(max_results=1)
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
        place = database or "MLFLOW_TRACKING_URI"
        # SQLAlchemy adds its statement and a link, on further lines.
        cause = str(error).partition("\n")[0]
        raise InputError(f"{place} cannot be used: {cause}") from error
    return Backend(uri, database, client)


def _sqlite_uri(database: Path) -> str:
    return SQLITE + quote(database.absolute().as_posix(), safe="/:")


def _artifacts(database: Path) -> Path:
    return database.absolute().parent / "mlruns"


def _artifact_location(database: Path, name: str) -> str:
    return (_artifacts(database) / "oneout" / name.replace("/", "_")).as_uri()


def _lock(database: Path) -> FileLock:
    ignore_in_git(_artifacts(database) / "oneout")
    return FileLock(_artifacts(database) / "oneout" / f".{database.name}.lock")


def _prepare(database: Path) -> None:
    with _lock(database):
        if not database.exists() or database.stat().st_size == 0:
            # The runs name the removed people.
            ignore_in_git(database.parent, f"/{database.name}*")
            # MLflow's migrations do not survive an interrupt, so they run under another name.
            with replacing(database) as scratch:
                root = _artifacts(database).as_uri()
                SqlAlchemyStore(_sqlite_uri(scratch), root).engine.dispose()
        _follow_move(database)


def _follow_move(database: Path) -> None:
    """Point artifacts at the folder's present place. MLflow stores absolute paths."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        ours = connection.execute(
            "SELECT experiment_id, artifact_location, value FROM experiments "
            "JOIN experiment_tags USING (experiment_id) WHERE key = ?",
            (BESIDE_DATABASE,),
        )
        for experiment, old, name in ours.fetchall():
            new = _artifact_location(database, name)
            if new != old:
                values = {"experiment": experiment, "old": old, "new": new}
                connection.execute(
                    "UPDATE experiments SET artifact_location = :new "
                    "WHERE experiment_id = :experiment",
                    values,
                )
                connection.execute(
                    "UPDATE model_versions SET source = replace(source, :old, :new), "
                    "storage_location = replace(storage_location, :old, :new) "
                    "WHERE run_id IN (SELECT run_uuid FROM runs WHERE experiment_id = :experiment)",
                    values,
                )
                connection.execute(
                    "UPDATE runs SET artifact_uri = :new || '/' || run_uuid || '/artifacts' "
                    "WHERE experiment_id = :experiment",
                    values,
                )
