import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from threadpoolctl import ThreadpoolController

from tradeoff.runtime import threads


@pytest.mark.parametrize(("openmp", "expected"), [([], 6), ([3], 3)])
def test_threads_are_used_where_no_blas_shows_itself(openmp, expected, monkeypatch):
    """As with Apple's Accelerate."""
    controller = ThreadpoolController().select(user_api=[])
    controller.lib_controllers = [
        SimpleNamespace(user_api="unlimited", num_threads=count) for count in openmp
    ]
    monkeypatch.setattr(threads, "_controller", lambda _: controller)
    monkeypatch.setattr(os, "cpu_count", lambda: 6)
    assert threads.allowed_threads() == expected
    with threads.one_thread():
        assert threads.allowed_threads() == 1


def test_a_thread_that_lives_on_does_not_keep_others_from_limiting_blas():
    """In a process of its own, since this one's limit is held for all tests."""
    script = """
import scipy.linalg
from concurrent.futures import ThreadPoolExecutor
from tradeoff.runtime.threads import allowed_threads, one_thread

def limited():
    with one_thread():
        return allowed_threads()

with ThreadPoolExecutor(1) as pool:
    print(pool.submit(limited).result(), limited())
"""
    free = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=free).split() == [b"1"] * 2
