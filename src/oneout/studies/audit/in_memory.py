"""Making an audit without writing anything."""

from oneout.engine.pool import Workers
from oneout.engine.setting import Setting
from oneout.engine.stacks import Trained
from oneout.measures.decisions import Prediction
from oneout.members import Member
from oneout.studies.audit.findings import Findings
from oneout.studies.progress import Progress
from oneout.studies.audit.request import Request, pooled_members


def run_in_memory(request: Request, workers: Workers, progress: Progress) -> Findings:
    """Train every member afresh, with no store and no MLflow."""
    predictions: dict[tuple[Setting, Member], Prediction] = {}

    def keep(setting: Setting, member: Member, trained: Trained) -> None:
        predictions[setting, member] = trained.prediction

    wanted = pooled_members(request)
    progress.start(sum(map(len, wanted.values())))
    for _ in workers.train(wanted, keep):
        pass
    return request.findings(lambda setting, member: predictions[setting, member])
