"""Compiles inner loops with numba, which is not imported until one of them runs."""

from collections.abc import Callable
from functools import cached_property
from typing import Any


class Compiled:
    """Decorates a function as `numba.njit(cache=True)` does."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        """Call the compiled function with `arguments`."""
        return self._dispatcher(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this when one compiled function calls another."""
        return self._dispatcher._numba_type_

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        try:
            return numba.njit(cache=True)(self._function)
        except RuntimeError:  # no cache directory is writable
            return numba.njit(self._function)
