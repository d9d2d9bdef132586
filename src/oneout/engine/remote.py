"""What runs on a Dask worker."""

import io
import os
import pickle
import tempfile
import threading
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Worker, get_worker
from threadpoolctl import threadpool_limits

from oneout.data.dataset import Dataset
from oneout.engine.environment import numeric_environment
from oneout.engine.processes import ONE_THREAD
from oneout.engine.setting import Setting
from oneout.engine.task import Task
from oneout.errors import InputError
from oneout.files import write_files
from oneout.fingerprints import code_fingerprint
from oneout.learners.user_code import UserCode, importing_from
from oneout.training.devices import device_for

CODE = ("members", "data", "measures", "models", "training", "learners", "engine")
# Seeds and thread counts belong to the process, so its threads must take turns.
_TURN = threading.Lock()


@dataclass(frozen=True)
class Needs:
    """The numeric environment of a setting, and the user's own modules that it runs."""

    environment: dict[str, str]
    libraries: tuple[str, ...]
    is_on_gpu: bool
    code: UserCode

    @classmethod
    def of(cls, setting: Setting) -> "Needs":
        learner, ours = setting.learner, {"oneout's code": code_fingerprint(*CODE)[:12]}
        return cls(
            setting.environment | ours, learner.libraries, learner.device.is_gpu, learner.code
        )

    def check(self, dask_worker: Worker) -> None:
        name = f"The worker {dask_worker.name} at {dask_worker.address}"
        device = device_for("auto" if self.is_on_gpu else "cpu")
        try:
            found = numeric_environment(self.libraries, device.name)
        except PackageNotFoundError as error:
            raise InputError(f"{name} lacks {error.name}.") from error
        found["oneout's code"] = code_fingerprint(*CODE)[:12]
        wanted = self.environment
        differences = [
            f"{key} is {found.get(key, 'unset')} there and {wanted.get(key, 'unset')} here"
            for key in wanted | found
            if found.get(key) != wanted.get(key)
        ]
        if differences:
            raise InputError(
                f"{name} has another numeric environment, so its rounding would pass for flips: "
                f"{'; '.join(differences)}. Take it out of the cluster, or make them alike."
            )


def keep(data: Dataset) -> Dataset:
    return data


def without_data(task: Task[Any]) -> bytes:
    """Pickle a task for a worker that has its data already."""

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> str | None:
            return "data" if isinstance(value, Dataset) else None

    Pickler(file := io.BytesIO()).dump(task)
    return file.getvalue()


def run(needs: Needs, pickled: bytes, data: Dataset) -> object:
    """The task is unpickled only once the worker is known to have the same code."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, _: object) -> Dataset:
            return data

    needs.check(get_worker())
    # This limits the libraries that a user's code is yet to load, and the block below the others.
    os.environ.update(ONE_THREAD)
    with _TURN, tempfile.TemporaryDirectory() as folder:
        write_files(needs.code.files, Path(folder))
        with importing_from(Path(folder)):
            task = Unpickler(io.BytesIO(pickled)).load()
            with threadpool_limits(1):
                return task.run(lambda _: None)
