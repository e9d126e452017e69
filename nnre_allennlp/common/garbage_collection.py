"""Controls the cycle collector, whose full collections traverse every library's objects."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def disable_gc() -> Iterator[None]:
    """Disable cycle collection in a block that allocates many objects and no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def freeze_gc() -> None:
    """Exclude every existing object from cycle collection until the process exits."""
    gc.freeze()
    atexit.register(gc.unfreeze)  # otherwise nanobind extensions, such as triton, report leaks
