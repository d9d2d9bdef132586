"""A light MLflow server on the loopback address."""

import os
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from oneout.errors import InputError, OneoutError
from oneout.tracking.backend import Backend

HOST = "127.0.0.1"


def runs_page(backend: Backend) -> str:
    """Return the path, in MLflow's UI, of the runs of the experiment that was logged to last."""
    experiments = [e.experiment_id for e in backend.client.search_experiments()]
    latest = backend.client.search_runs(experiments, max_results=1)
    page = f"/{latest[0].info.experiment_id}/runs" if latest else ""
    return f"/#/experiments{page}?workflowType=machine_learning"


@contextmanager
def serving(backend: Backend, port: int) -> Iterator["subprocess.Popen[bytes]"]:
    """Start the server, yield its process once it listens, and stop it at the block's end."""
    if _listens(port):
        raise InputError(f"Port {port} is in use. Choose another with --port.")
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", backend.uri]
    command += ["--host", HOST, "--port", str(port), "--workers", "1"]
    environment = os.environ | {
        # The job runner costs 2 GB, and nothing here uses it.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        # With `docker` on its PATH, the server calls Docker's socket.
        "PATH": sysconfig.get_path("scripts"),
    }
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.2)
            _check(server, log)
            yield server
            _check(server, log)
        finally:
            server.terminate()


def _check(server: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    if server.poll() is not None:
        log.seek(0)
        last_words = log.read().decode(errors="replace")[-2000:]
        raise OneoutError(f"MLflow's server stopped:\n{last_words}")


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
