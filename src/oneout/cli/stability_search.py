"""`oneout search goal=stability`: each candidate is the user's audit or sweep, with more keys."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path

from oneout.cli.audit_command import AuditCommand
from oneout.cli.configs import compose, compose_as
from oneout.cli.next_steps import SEARCHS_OWN
from oneout.cli.overrides import key_of
from oneout.cli.recipes import network_of, refuse_idle, resources_of
from oneout.cli.running import conclude, running
from oneout.cli.schema import AuditConfig, Config
from oneout.cli.search_schema import StabilityConfig
from oneout.cli.sources import source_of, sweep_settings
from oneout.data.catalogue import load_source
from oneout.data.images.pairs import PairDataset
from oneout.errors import InputError
from oneout.reports.stability_wording import findings
from oneout.runner.data import OwnData, built_in
from oneout.runner.planning import AuditOptions, first_removals
from oneout.searches.stability.outcomes import dev_folds
from oneout.searches.stability.run import Candidate, StabilitySearch, StabilitySearcher
from oneout.searches.stability.selection import TYPICAL, Tolerance
from oneout.storage.folder import REPORT
from oneout.storage.index import folder_name

OWN_KEYS = tuple(field.name for field in fields(StabilityConfig))
AS_IT_IS = (
    "controls=false",
    "reference=false",
    "reference=null",
    "controls=null",
    "keep_models=true",
    "remedy=none",
)

Subject = tuple[AuditConfig | Config, OwnData, Callable[[list[str]], Candidate]]
"""The typical model's config, the data, and what makes a candidate of some overrides."""


def run_stability_search(
    command: AuditCommand | None, overrides: Sequence[str], out: Path | None, log_model: bool
) -> None:
    ours = [each for each in overrides if key_of(each).partition(".")[0] in OWN_KEYS]
    theirs = [each for each in overrides if each not in (*ours, *AS_IT_IS)]
    config = compose_as(StabilityConfig, "stability", ours)
    if idle := [each for each in theirs if each.startswith(SEARCHS_OWN)]:
        hint = " It takes remedies=[…], and lists under grid." * idle[0].startswith("remedy")
        raise InputError(f"A search sets {key_of(idle[0])} itself, so leave that out.{hint}")
    base, own, make = _built_in(theirs) if command is None else _own(command, theirs)
    candidates, refused = _candidates(config, theirs, make)
    data, typical, threshold = own.data, candidates[TYPICAL], command.threshold if command else None
    described = {"dataset": data.name, "model": typical.model.name, "seed": base.seed}
    settings = {**described, **typical.settings, **config.settings}
    settings |= {} if threshold is None else {"threshold": threshold}
    name = folder_name({**settings, "model": f"{typical.model.name}-stability"}, data.fingerprint)
    loo_indices, is_small = first_removals(config.removals, data), data.train_rows < config.few_rows
    search = StabilitySearch(
        own=own,
        candidates=candidates,
        refused=refused,
        folds=dev_folds(data, config.folds, is_small, base.dataset.split_seed),
        dev_removals=config.dev_removals,
        tolerance=Tolerance(**asdict(config.tolerance)),
        options=AuditOptions(loo_indices, base.seed, False, False, threshold, keeps_models=True),
        settings=settings,
        folder=out or Path(base.output_dir).expanduser() / name,
        logs_model=log_model,
    )
    own.check(base.dataset.natural_repeats, search.claims_proof)
    resources = resources_of(base, [each.model.device for each in candidates.values()])
    with running(resources, typical.model.preload) as runner:
        runner.trainer.progress.say("\n".join(own.lines))
        selection = (searcher := StabilitySearcher(search, runner)).run()
    print("", *findings(selection), sep="\n")
    if searcher.model is not None:
        print(f"MLflow model: {searcher.model}")
    print(f"Report: {search.folder / REPORT}")
    conclude(runner)


def _own(command: AuditCommand, overrides: list[str]) -> Subject:
    base = replace(command, overrides=overrides).config()
    own = command.load(base)

    def make(keys: list[str]) -> Candidate:
        changed = replace(command, overrides=keys)
        model = changed.choice(config := changed.config(), own.data)
        return Candidate(model, changed.settings(config, own, model), asdict(changed))

    return base, own, make


def _built_in(overrides: list[str]) -> Subject:
    base = compose(overrides)
    data, split = load_source(source_of(base.dataset))
    if isinstance(data, PairDataset):
        raise InputError("Pairs of faces share people, so no dev rows can be carved from them.")

    def make(keys: list[str]) -> Candidate:
        config = compose(keys)
        network = network_of(config.model.name, config, data, Path.cwd())
        settings = sweep_settings(config, split, data, network.for_data(data))
        refuse_idle(map(key_of, keys), settings)
        return Candidate(network, settings)

    return base, built_in(data), make


def _candidates(
    config: StabilityConfig, given: list[str], make: Callable[[list[str]], Candidate]
) -> tuple[dict[str, Candidate], dict[str, str]]:
    """Return those that can be tried, and the reason for each of the rest."""
    candidates, refused = {TYPICAL: make(given)}, {}
    for keys in _grid(config):
        kept = [each for each in given if not _is_replaced(each, keys)]
        try:
            candidates[" ".join(keys)] = make([*kept, *keys])
        except InputError as error:
            refused[" ".join(keys)] = str(error)
    if len(candidates) == 1:
        raise InputError(f"No candidate can be tried. {next(iter(refused.values()))}")
    return candidates, refused


def _grid(config: StabilityConfig) -> Iterator[list[str]]:
    grid = config.grid
    options = {
        "annealed": [
            [*config.variants[variant], f"trainer.weight_decay={decay:g}"]
            for variant in grid.variants
            for decay in grid.weight_decay
        ],
        "partitioned": [[f"remedy.n_parts={parts}"] for parts in grid.n_parts],
        "selective": [[f"remedy.n_models={models}"] for models in grid.n_models],
        "private": [[f"remedy.epsilon={epsilon:g}"] for epsilon in grid.epsilon],
    }
    return ([f"remedy={name}", *keys] for name in config.remedies for keys in options[name])


def _is_replaced(override: str, keys: list[str]) -> bool:
    """Another model takes the place of the user's layers too."""
    return any(f"{key_of(override)}.".startswith(f"{key_of(each)}.") for each in keys)
