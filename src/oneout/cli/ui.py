"""`oneout ui`: MLflow's UI, opened at the runs."""

import webbrowser
from pathlib import Path

from oneout.tracking.backend import open_backend
from oneout.tracking.server import HOST, runs_page, serving


def show_runs(folder: Path, port: int, browser: bool) -> None:
    """Serve the folder's runs until interrupted. A tracking server needs no second one."""
    backend = open_backend(folder, create=False)
    if backend.uri.startswith(("http://", "https://")):
        _announce(backend.uri.rstrip("/") + runs_page(backend), browser)
        return
    with serving(backend, port) as server:
        _announce(f"http://{HOST}:{port}{runs_page(backend)}", browser)
        server.wait()


def _announce(address: str, browser: bool) -> None:
    print(f"MLflow: {address}", flush=True)
    if browser:
        webbrowser.open(address)
