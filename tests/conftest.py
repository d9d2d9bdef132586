import os
import shutil
import signal
import socket
from pathlib import Path

import pytest
from hypothesis import settings

import oneout.tracking  # noqa: F401 (it turns MLflow's telemetry off before any test imports MLflow)

from support import finish, start

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# Only tests that ask for it see the data folder. xdist's workers inherit it under another name.
PUBLISHED = Path(
    os.environ.setdefault("PUBLISHED_DATA", os.environ.pop("ONEOUT_DATA", "none"))
).absolute()
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["DVC_NO_ANALYTICS"] = "true"

# Python runs this in every process that has its folder on PYTHONPATH.
SOCKET_WATCH = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        with open(os.environ["SOCKET_LOG"], "a") as log:
            print(event, arguments, file=log)
        raise OSError("this test allows no connection")

open(os.environ["SOCKET_LOG"], "a").close()
sys.addaudithook(watch)
"""


@pytest.fixture
def published(monkeypatch):
    """Point the product at the published data files, or skip."""
    if not PUBLISHED.is_dir():
        pytest.skip("ONEOUT_DATA does not name a folder with the published files")
    monkeypatch.setenv("ONEOUT_DATA", str(PUBLISHED))
    return PUBLISHED


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from oneout.tracking.backend import open_backend

    return open_backend(tmp_path_factory.mktemp("template")).database


@pytest.fixture
def workspace(tmp_path, empty_database):
    """A working folder whose MLflow database exists already, which saves seconds."""
    folder = tmp_path / "work é%20#"
    folder.mkdir()
    shutil.copy(empty_database, folder)
    return folder


@pytest.fixture
def command(workspace, monkeypatch, capsys):
    """Run `oneout` in this process, and return its exit status, output and error output."""
    from oneout.cli.app import main

    monkeypatch.chdir(workspace)
    monkeypatch.setattr("sys.argv", ["oneout"])
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code or 0, *capsys.readouterr())

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def german_run(tmp_path_factory):
    """A short German audit in a new folder, with its sockets watched: (folder, out, err)."""
    folder, watch = tmp_path_factory.mktemp("german"), tmp_path_factory.mktemp("watch")
    (watch / "sitecustomize.py").write_text(SOCKET_WATCH)
    env = {"PYTHONPATH": str(watch), "SOCKET_LOG": str(folder / "sockets.log")}
    # MLflow sends nothing from CI or pytest, and the product has to keep it quiet everywhere.
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CI", "PYTEST_CURRENT_TEST", "MLFLOW_DISABLE_TELEMETRY"):
            patch.delenv(name, raising=False)
        arguments = ["loo_index=range(10)", "trainer.max_epochs=4", "controls=true", "workers=1"]
        return (folder, *finish(start(folder, "train", "-m", *arguments, env=env)))


@pytest.fixture
def tallying(monkeypatch):
    """A function after which audits of over three removals are too large to keep their scores."""

    def start():
        monkeypatch.setattr("oneout.findings.scores.DENSE_REMOVALS", 3)
        monkeypatch.setattr("oneout.findings.scores.DENSE_SCORES", 0)
        monkeypatch.setattr("oneout.runner.job.LOGGED_REMOVALS", 3)

    return start


@pytest.fixture
def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def page():
    """A Chromium page that can reach no host but 127.0.0.1."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_page(viewport={"width": 1400, "height": 900})
        browser.close()
