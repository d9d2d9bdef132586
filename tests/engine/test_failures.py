"""A killed worker, a disk that takes no more, and a cut-off file in the cache."""

import resource
from contextlib import contextmanager

import pytest

from oneout.errors import OneoutError

from support import NearestNeighbour, logged_runs, make_data, sweep, toy_job

DATA = make_data(20, 3_000)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    job = toy_job(folder, range(6), DATA)
    sweep(folder, job)
    return scores(job)


def scores(job):
    return (job.folder / "scores.npz").read_bytes()


@contextmanager
def files_of_at_most(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_killed_workers_stacks_are_trained_again(workspace, expected):
    job = toy_job(workspace, range(6), DATA, NearestNeighbour(str(workspace / "kill.once")))
    assert sweep(workspace, job, workers=2, stack_size=2).trained == 7
    assert (workspace / "kill.once").exists()
    assert scores(job) == expected
    assert len(logged_runs(workspace)[2]) == 7


def test_a_cache_that_takes_no_more_is_one_message_and_the_next_run_finishes(workspace, expected):
    job = toy_job(workspace, range(6), DATA)
    with pytest.raises(OneoutError, match="make room"), files_of_at_most(8_000):
        sweep(workspace, job)
    assert not list(workspace.rglob("*.member"))
    assert sweep(workspace, job).trained == 7
    assert scores(job) == expected


def test_a_cut_off_file_is_trained_again(workspace, expected):
    job = toy_job(workspace, range(6), DATA)
    sweep(workspace, job)
    file = min(workspace.glob(".oneout/**/*.member"))
    file.write_bytes(file.read_bytes()[:1000])
    outcome = sweep(workspace, job)
    assert (outcome.trained, outcome.reused, scores(job)) == (1, 6, expected)
