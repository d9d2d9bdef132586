"""A logged model never changes, and no failure of MLflow costs a result."""

import json
import os
import shutil
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd

from oneout.tracking.backend import open_backend
from oneout.tracking.server import serving

from support import loans, logged_runs, start, wait_until

AUDIT = (
    "audit",
    "loans.csv",
    "--target",
    "repaid",
    "--id",
    "applicant",
    "--out",
    "out",
    "workers=1",
)
TREE = (
    *AUDIT,
    "--model",
    "sklearn.tree:DecisionTreeClassifier",
    "controls=false",
    "reference=false",
)
PREDICT = """
import sys, mlflow, pandas
for uri in sys.argv[1:]:
    texts, typed = pandas.read_csv("loans.csv", dtype=str), pandas.read_csv("loans.csv")
    for people in (texts, typed.drop(columns="applicant")):
        print(mlflow.pyfunc.load_model(uri).predict(people)["flips"].sum())
"""


def address(out):
    return next(line.split()[-1] for line in out.splitlines() if line.startswith("MLflow model"))


def python(script, *arguments, **more):
    return subprocess.check_output([sys.executable, "-c", script, *arguments], text=True, **more)


def test_a_registered_model_keeps_its_answers_through_a_rerun_and_a_move(command, workspace):
    # MLflow's registry decodes a % in a path twice.
    os.chdir(workspace := workspace.rename(workspace.with_name("plain")))
    loans(80).to_csv("loans.csv", index=False)
    first = address(command(*TREE, "--removals", "2", "--log-model")[1])
    python(f"import mlflow; mlflow.register_model('{first}', 'lender')")
    before = python(PREDICT, "models:/lender/1").split()
    second = address(command(*TREE, "--removals", "20", "--log-model")[1])
    assert address(command(*TREE, "--removals", "2", "--log-model")[1]) == first
    moved = shutil.copytree(workspace, workspace.with_name("moved"))
    shutil.rmtree("mlruns")
    open_backend(moved)
    *after, larger, _ = python(PREDICT, "models:/lender/1", second, cwd=moved).split()
    assert after == before == before[::-1]
    assert int(larger) > int(before[0])


def test_a_logged_model_has_a_signature_installs_its_own_oneout_and_serves(
    command, tmp_path, free_port
):
    frame = loans(80)
    frame.loc[3, "income"] = ""
    frame.to_csv("loans.csv", index=False)
    command(*TREE, "--removals", "5")
    uri = address(command(*TREE, "--removals", "5", "--log-model")[1])
    command("score", "out", "loans.csv", "--out", "new.csv", "--trust-model")
    client = open_backend(Path.cwd()).client
    model = Path(client.download_artifacts(uri.split("/")[1], "model", str(tmp_path)))
    assert '"name": "income"' in " ".join((model / "MLmodel").read_text().split())
    (wheel,) = [
        line for line in (model / "requirements.txt").read_text().split() if "oneout" in line
    ]
    install = ["install", "-q", "--no-deps", "--no-index", "--target", tmp_path / "site", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], cwd=model, check=True)
    env = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "PATH": f"{Path(sys.executable).parent}:/bin",
    }
    assert str(tmp_path) in python(
        "import oneout.files as f; print(next(f.CONF.glob('*')))", env=env
    )

    serve = ["-m", model, "--env-manager", "local", "--host", "127.0.0.1", "--port", str(free_port)]
    with subprocess.Popen(
        ["mlflow", "models", "serve", *serve], env=env, start_new_session=True
    ) as server:
        try:
            rows = pd.read_csv("loans.csv", dtype={"applicant": str}).to_json(orient="records")
            wait_until(lambda: post(free_port, rows))
            served = pd.DataFrame(post(free_port, rows)["predictions"])
        finally:
            os.killpg(server.pid, 15)
    scored = pd.read_csv("new.csv", dtype={"id": str})
    columns = ["id", "decision", "flips", "status"]
    assert served[columns].to_numpy().tolist() == scored[columns].to_numpy().tolist()
    assert list(served["stable"]) == [False if flips else None for flips in scored["flips"]]


def post(port, rows):
    body, kind = f'{{"dataframe_records": {rows}}}'.encode(), {"Content-Type": "application/json"}
    try:
        request = urllib.request.Request(f"http://127.0.0.1:{port}/invocations", body, kind)
        return json.load(urllib.request.urlopen(request))
    except urllib.error.HTTPError as error:
        raise AssertionError(error.read()) from error
    except OSError:
        return None


def assert_written_and_named(result, cause, status=1):
    assert (result[0], "Report: out/report.html" in result[1]) == (status, True)
    assert result[2].startswith("Logging to MLflow failed: ")
    assert (cause in result[2], len(result[2].splitlines())) == (True, 1 + (status > 1))
    assert Path("out/models/baseline.pickle.z").exists()


def test_a_corrupt_database_costs_neither_the_audit_nor_a_gates_verdict_nor_a_search(command):
    loans(120).to_csv("loans.csv", index=False)
    Path("mlflow.db").write_text("not a database, but someone's")
    assert_written_and_named(command(*TREE, "--removals", "2"), "file is not a database")
    gate = ("--removals", "2", "--max-luf", "0.9")
    assert_written_and_named(command(*TREE, *gate), "file is not a database", status=4)
    keys = ("goal=stability", "grid.n_parts=[3]", "folds=2", "dev_removals=2", "removals=2")
    status, _, err = command("search", *AUDIT[1:6], "--model", "logistic", "--out", "found", *keys)
    assert (status, len(err.splitlines()), Path("found/typical/people.csv").exists()) == (
        1,
        1,
        True,
    )


def test_a_missing_driver_for_the_artifacts_costs_no_audit(command, workspace, monkeypatch):
    loans(60).to_csv("loans.csv", index=False)
    open_backend(workspace).client.create_experiment("loans", "s3://bucket/runs")
    monkeypatch.setitem(sys.modules, "boto3", None)
    assert_written_and_named(command(*TREE, "--removals", "2"), "boto3")
    assert [run.info.status for run in logged_runs(workspace, "loans")[1]] == ["FAILED"]


@contextmanager
def picky_server(port, objection):
    """Stand before the real server on that port, and answer any `objection` to a request."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = objection(self.path, body) or self.forwarded(body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def forwarded(self, body):
            url, kind = f"http://127.0.0.1:{port}{self.path}", {"Content-Type": "application/json"}
            try:
                reply = urllib.request.urlopen(
                    urllib.request.Request(url, body or None, kind, method=self.command)
                )
            except urllib.error.HTTPError as error:
                reply = error
            return reply.status, reply.read()

        do_GET = do_POST = do_PUT = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_busy_or_picky_server_is_waited_for_and_told_the_users_experiment(
    command, workspace, free_port, monkeypatch
):
    loans(60).to_csv("loans.csv", index=False)
    refusals, is_busy = [], threading.Event()

    def objection(path, body):
        if is_busy.is_set() and (len(refusals) < 5 or not Path("out/summary.json").exists()):
            refusals.append(path)
            return 429, b"{}"
        if path.endswith("experiments/create") and not json.loads(body)["name"].startswith("/"):
            return 400, b'{"error_code": "INVALID_PARAMETER_VALUE", "message": "an absolute path"}'
        return None

    with serving(open_backend(workspace), free_port), picky_server(free_port, objection) as uri:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        assert_written_and_named(command(*TREE, "--removals", "2"), "an absolute path")
        shutil.rmtree("out")
        is_busy.set()
        env = {"MLFLOW_EXPERIMENT_NAME": "/Shared/risk", "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0"}
        process = start(workspace, *TREE, "--removals", "2", env=env)
        assert (process.communicate(timeout=200)[1], process.returncode) == ("", 0)
        assert len(logged_runs(workspace, "/Shared/risk")[2]) == 3
