"""Averages an encoder's layers. Its lower ones keep the lexical detail that few examples need."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from torch import Tensor, nn
from torch.nn.functional import layer_norm


@contextmanager
def record_inputs(layers: Iterable[nn.Module]) -> Iterator[list[Tensor]]:
    """Yield a list that receives the input states of each of `layers` when it is called."""
    states: list[Tensor] = []
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(
                layer.register_forward_pre_hook(lambda _, arguments: states.append(arguments[0]))
            )
        yield states


def sum_normalized(states: Iterable[Tensor], total: Tensor | float = 0.0) -> Tensor:
    """Return `total` plus each of `states`, normalized because their scales differ by layer."""
    for state in states:
        total = layer_norm(state.float(), state.shape[-1:]) + total
    assert isinstance(total, Tensor)
    return total
