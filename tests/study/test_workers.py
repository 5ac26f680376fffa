import threading
from functools import cache, partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.workers import Threads, Workers, one_at_a_time


def test_results_come_in_order_although_a_later_job_ends_first():
    second_is_done = threading.Event()
    jobs = [lambda: second_is_done.wait(30) and "first", lambda: second_is_done.set() or "second"]
    assert list(Threads(2).run(jobs)) == ["first", "second"]


@given(st.integers(0, 20), st.sampled_from([Workers(), Threads(1), Threads(3)]))
def test_the_jobs_before_a_failure_in_making_jobs_still_give_their_results(count, workers):
    def jobs():
        yield from (partial(str, number) for number in range(count))
        raise EOFError

    results = []
    with pytest.raises(EOFError):
        results.extend(workers.run(jobs()))
    assert results == [str(number) for number in range(count)]


def test_jobs_are_made_only_a_few_ahead_of_their_results():
    made = []
    for result in Threads(2).run(made.append(number) or partial(int, number) for number in range(100)):
        assert len(made) <= result + 3


def test_threads_that_start_together_load_a_cached_thing_once():
    together, loads = threading.Barrier(3), []

    @one_at_a_time
    @cache
    def load():
        loads.append(threading.Event().wait(0.05))

    list(Threads(3).run([lambda: (together.wait(30), load())] * 3))
    assert len(loads) == 1
