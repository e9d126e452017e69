"""Stops an archive's config from making the process download or open an external resource."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from nnre_allennlp.common.errors import InputError

_allowed_sources: ContextVar[Collection[str] | None] = ContextVar("allowed_sources", default=None)


@contextmanager
def restrict_external_sources(allowed_sources: Collection[str]) -> Iterator[None]:
    """Within the block, permit only `allowed_sources`: the names that the caller provided."""
    token = _allowed_sources.set(allowed_sources)
    try:
        yield
    finally:
        _allowed_sources.reset(token)


def check_external_source(source: str) -> None:
    """Check that `source`, a hub name, package name or path, may be opened.

    Raises:
        InputError: If an archive is being loaded and the caller did not provide `source`.
    """
    allowed_sources = _allowed_sources.get()
    if allowed_sources is not None and source not in allowed_sources:
        raise InputError(f"its config names {source!r}, but it contains no copy of that resource.")
