"""Turns HTTP requests into documents, or rejects them."""

import asyncio
import json
from functools import partial
from http import HTTPStatus
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from nnre_allennlp.common.document import Document
from nnre_allennlp.formats.parsing.error_collector import parse_or_build_error
from nnre_allennlp.formats.records import from_record

MAX_RECORD_COUNT = 10_000


async def read_json_body(request: Request, timeout: float) -> Any:
    """Return the parsed body of `request`, which must arrive within `timeout` seconds.

    Raises:
        HTTPException: If the body is late, incomplete, too large or not JSON.
    """
    # A browser does not let another site's page send this type without a CORS preflight.
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        message = "Send JSON, with the header Content-Type: application/json."
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, message)
    try:
        async with asyncio.timeout(timeout):
            return json.loads(await request.body())
    except (TimeoutError, ClientDisconnect) as error:
        message = f"The whole body did not arrive within {timeout:g} seconds."
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, message, {"Connection": "close"}) from error
    except (ValueError, RecursionError) as error:
        message = f'The body is not JSON ({error}). Send {{"text": "..."}} or a list of those.'
        raise HTTPException(HTTPStatus.BAD_REQUEST, message) from error


def parse_records(records: list[Any]) -> list[Document]:
    """Return a document for each of `records`. An invalid one becomes an error record.

    Raises:
        HTTPException: If there are more than `MAX_RECORD_COUNT` records.
    """
    if len(records) > MAX_RECORD_COUNT:
        message = f"A request may contain {MAX_RECORD_COUNT} records, got {len(records)}."
        raise HTTPException(HTTPStatus.CONTENT_TOO_LARGE, message)
    parse = partial(from_record, annotations=False)
    return [parse_or_build_error(parse, record) for record in records]
