"""Merges concurrent requests into batches for one model, which runs on one thread."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from itertools import islice
from typing import NamedTuple

from nnre_allennlp.common.batching import GROUP_CHARACTER_COUNT, MIN_CHARACTER_COUNT
from nnre_allennlp.common.document import Document

Pipe = Callable[[Sequence[Document]], Iterable[Document]]

MAX_PENDING_CHARACTER_COUNT = 2_000_000
ARRIVAL_TIMEOUT = 0.002
"""A batch starts when no request has arrived for this many seconds."""
MAX_ARRIVAL_WAIT_COUNT = 10


class OverloadError(Exception):
    """The queue is full."""


class _Request(NamedTuple):
    documents: Sequence[Document]
    character_count: int
    result: asyncio.Future[list[Document]]


class RequestBatcher:
    """A bounded first-in, first-out queue in front of a model.

    Args:
        pipe: Maps documents to their predictions, in order. It need not be thread-safe.
        max_pending_requests: The number of requests that may be queued or in prediction.
    """

    def __init__(self, pipe: Pipe, max_pending_requests: int) -> None:
        self._pipe = pipe
        self._max_pending_requests = max_pending_requests
        self._pending: deque[_Request] = deque()  # the running batch, then the queue
        self._has_pending = asyncio.Event()
        self._executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix="nnre-model")

    @property
    def pending_count(self) -> int:
        """The number of requests that are queued or in prediction."""
        return len(self._pending)

    @asynccontextmanager
    async def start(self) -> AsyncIterator[None]:
        """Process requests until the block exits."""
        with self._executor:
            task = asyncio.create_task(self._process_requests())
            try:
                yield
            finally:
                task.cancel()

    async def predict(self, documents: Sequence[Document]) -> list[Document]:
        """Return the predictions for `documents`, in order.

        Raises:
            OverloadError: Immediately, if the request does not fit in the queue.
            Exception: Whatever the model raises for these documents alone.
        """
        size = sum(max(len(document.text), MIN_CHARACTER_COUNT) for document in documents)
        total_size = size + sum(request.character_count for request in self._pending)
        if self.pending_count >= self._max_pending_requests or (
            self._pending and total_size > MAX_PENDING_CHARACTER_COUNT
        ):
            raise OverloadError
        request = _Request(documents, size, asyncio.get_running_loop().create_future())
        self._pending.append(request)
        self._has_pending.set()
        return await asyncio.shield(request.result)  # so a cancelled caller cannot fail a batch

    async def _process_requests(self) -> None:
        while await self._has_pending.wait():
            await self._wait_for_arrivals()
            batch = self._select_batch()
            await self._predict_batch(batch)
            for _ in batch:
                self._pending.popleft()
            if not self._pending:
                self._has_pending.clear()

    async def _wait_for_arrivals(self) -> None:
        """Clients that one batch has answered send their next requests almost together."""
        for _ in range(MAX_ARRIVAL_WAIT_COUNT):
            previous_count = self.pending_count
            await asyncio.sleep(ARRIVAL_TIMEOUT)
            if self.pending_count == previous_count:
                break

    def _select_batch(self) -> list[_Request]:
        batch: list[_Request] = []
        size = 0
        for request in self._pending:
            size += request.character_count
            if batch and size > GROUP_CHARACTER_COUNT:
                break
            batch.append(request)
        return batch

    async def _predict_batch(self, batch: Sequence[_Request]) -> None:
        documents = [document for request in batch for document in request.documents]
        try:
            predictions = await asyncio.wrap_future(
                self._executor.submit(lambda: iter(list(self._pipe(documents))))
            )
        except Exception as error:
            if len(batch) == 1:
                batch[0].result.set_exception(error)
                return
            for request in batch:  # Only the request that causes the error should fail.
                await self._predict_batch([request])
        else:
            for request in batch:
                request.result.set_result(list(islice(predictions, len(request.documents))))
