import os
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
