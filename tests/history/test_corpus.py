"""Generated homes with known answers, read by real processes that race and get killed."""

import json
import random
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from okami_desktop.runtime.system import usable_cores
from tests.sandbox import OKAMI, TOKEN_KINDS, wait_until
from tools.make_corpus import generate

needs_workers = pytest.mark.skipif(usable_cores() < 2, reason="one core starts no workers")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    home = tmp_path_factory.mktemp("corpus")
    return home, generate(home, 45, seed=7)


@pytest.fixture
def expected(corpus, sandbox):
    sandbox.environ["HOME"] = str(corpus[0])
    return corpus[1]


def assert_right_answers(sandbox, expected):
    agents = sandbox.json("usage", "--by", "agent")["rows"]
    assert {r["key"]: {kind: r[kind] for kind in TOKEN_KINDS} for r in agents} == expected["totals"]
    days = sandbox.json("usage")["rows"]
    assert {r["key"]: sum(r[kind] for kind in TOKEN_KINDS) for r in days} == expected["days"]
    assert sandbox.json("sessions")["total"] == expected["sessions"]
    hits = {word: len(sandbox.found(word, conversation_only=True)) for word in expected["words"]}
    assert (hits, sandbox.skipped()) == (expected["words"], 0)


def assert_same_as_one_quiet_read(sandbox):
    def conversation_size(folder):
        with closing(sqlite3.connect(f"{folder}/history.db")) as db:
            return db.execute("SELECT total(size) FROM chunk").fetchone()

    listing, quiet = ("sessions", "--limit", "0"), f"{sandbox.data}-quiet"
    assert sandbox.json(*listing) == sandbox.json(*listing, OKAMI_DATA_DIR=quiet)
    assert conversation_size(sandbox.data) == conversation_size(quiet)


def start(sandbox, *arguments):
    return psutil.Popen(
        [*OKAMI, *arguments], env=sandbox.environ, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def workers_of(process):
    seen = []
    wait_until(lambda: seen.extend(process.children()) or seen or has_ended(process))
    return seen


def test_a_small_home_is_read_in_one_process(sandbox):
    assert_right_answers(sandbox, generate(sandbox.home, 3, seed=1))


def test_a_large_home_is_read_with_workers(sandbox, expected):
    assert_right_answers(sandbox, expected)


def test_workers_also_start_from_a_process_with_threads(sandbox, expected):
    with ThreadPoolExecutor() as pool:
        pool.submit(sandbox.current).result()
    assert_right_answers(sandbox, expected)


def test_two_processes_at_once_count_everything_once(sandbox, expected):
    processes = [start(sandbox, "sessions", "--json", "--limit", "999") for _ in range(2)]
    (first, _), (second, _) = (process.communicate(timeout=120) for process in processes)
    assert json.loads(first) == json.loads(second)
    assert_right_answers(sandbox, expected)
    assert_same_as_one_quiet_read(sandbox)


@pytest.mark.parametrize("seed", [1, 2])
def test_kills_at_any_point_lose_nothing_and_leave_no_worker(sandbox, expected, seed):
    codes = []
    # Each run dies after reading a random amount, unless it has finished by then.
    for megabytes in sorted(random.Random(seed).sample(range(3, 35), 6)):
        with start(sandbox, "sessions") as process:
            wait_until(lambda n=megabytes, p=process: has_read(p, n * 1e6))
            workers = process.children()
            process.kill()
        codes.append(process.returncode)
        wait_until(lambda left=workers: all(map(has_ended, left)))
    assert -signal.SIGKILL in codes
    assert_right_answers(sandbox, expected)
    assert_same_as_one_quiet_read(sandbox)


def has_read(process, size):
    return has_ended(process) or process.io_counters().read_chars > size


@needs_workers
def test_a_worker_does_not_outlive_a_killed_command(sandbox, expected):
    with start(sandbox, "sessions") as process:
        workers = workers_of(process)
        process.kill()
    assert workers
    wait_until(lambda: all(map(has_ended, workers)))


@needs_workers
def test_a_killed_worker_is_an_error_and_the_next_run_completes(sandbox, expected):
    with start(sandbox, "sessions") as process:
        workers_of(process)[0].kill()
        output, errors = process.communicate(timeout=120)
    assert (process.returncode, output) == (1, b"")
    assert b"Nothing is lost" in errors
    assert_right_answers(sandbox, expected)
