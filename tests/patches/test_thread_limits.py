import os
from types import SimpleNamespace

import pytest
import torch

from nnre_allennlp.patches import thread_limits


@pytest.mark.parametrize(
    ("environment", "free_count", "expected"),
    [({}, 2, 2), ({}, 8, 3), ({"OMP_NUM_THREADS": "4"}, 2, 4)],
)
def test_limit_threads_caps_and_restores_count(
    environment, free_count, expected, monkeypatch, request
):
    initial_count = torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(initial_count))
    torch.set_num_threads(4)
    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.setattr(thread_limits, "count_usable_cpus", lambda: 3)
    with thread_limits.limit_threads(SimpleNamespace(count_free_cpus=lambda: free_count)):
        assert torch.get_num_threads() == expected
    assert torch.get_num_threads() == 4
