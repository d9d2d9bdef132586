"""What runs on a Dask worker."""

import os
import pickle
import tempfile
import threading
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError
from pathlib import Path

import numpy as np
from distributed import Worker, get_worker
from threadpoolctl import threadpool_limits

from oneout.data.dataset import Dataset
from oneout.engine.environment import numeric_environment
from oneout.engine.processes import ONE_THREAD
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack, train_stack
from oneout.engine.trained import Trained
from oneout.errors import InputError
from oneout.files import write_files
from oneout.fingerprints import code_fingerprint
from oneout.learners.user_code import UserCode, importing_from
from oneout.training.devices import device_for

NO_DATA = Dataset("", np.zeros((0, 0)), np.zeros(0, np.int64), (), (), 0)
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


def train(needs: Needs, pickled: bytes, data: Dataset) -> list[Trained]:
    """The stack is unpickled only once the worker is known to have the same code."""
    needs.check(get_worker())
    # This limits the libraries that a user's code is yet to load, and the block below the others.
    os.environ.update(ONE_THREAD)
    with _TURN, tempfile.TemporaryDirectory() as folder:
        write_files(needs.code.files, Path(folder))
        with importing_from(Path(folder)):
            stack: Stack = pickle.loads(pickled)
            with threadpool_limits(1):
                filled = replace(stack, setting=replace(stack.setting, data=data))
                return train_stack(filled, lambda _: None)
