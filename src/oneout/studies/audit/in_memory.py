"""Making an audit without writing anything."""

from oneout.engine.pool import Workers
from oneout.engine.store import Memory
from oneout.studies.audit.findings import Findings
from oneout.studies.audit.request import Request, pooled
from oneout.studies.progress import Progress


def run_in_memory(request: Request, workers: Workers, progress: Progress) -> Findings:
    """Train every member afresh, with no store and no MLflow."""
    shelf, wanted = Memory(), pooled(request.fits)
    seconds = workers.seconds(wanted)
    progress.start()
    for _ in workers.train(wanted, shelf, seconds):
        pass
    return request.findings(shelf.load)
