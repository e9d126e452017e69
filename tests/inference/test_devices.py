from unittest.mock import Mock

import pytest
import torch

from nnre_allennlp.inference.devices import move_to_gpu_if_usable


@pytest.mark.parametrize(
    ("has_gpu", "error", "expected_calls"),
    [(False, None, []), (True, None, ["cuda"]), (True, torch.OutOfMemoryError, ["cuda", "cpu"])],
)
def test_move_to_gpu_falls_back_to_cpu(has_gpu, error, expected_calls, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    monkeypatch.setattr(torch, "ones", Mock())
    model = Mock(**{"cuda.side_effect": error})
    move_to_gpu_if_usable(model)
    assert [name for name, *_ in model.method_calls] == expected_calls
