"""The routes of the service."""

import secrets
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.formats.records import is_error, to_record
from nnre_allennlp.server._requests import parse_records, read_json_body
from nnre_allennlp.server._schemas import Error, ErrorRecord, Record, build_request_schema
from nnre_allennlp.server.batching import OverloadError, Pipe, RequestBatcher
from nnre_allennlp.server.description import ModelDescription
from nnre_allennlp.server.page import CONTENT_SECURITY_POLICY, build_preview, render_page
from nnre_allennlp.server.settings import ServerSettings


def create_app(pipe: Pipe, description: ModelDescription, settings: ServerSettings) -> FastAPI:
    """Return the ASGI application that serves `pipe`, a model that `description` describes."""
    batcher = RequestBatcher(pipe, settings.max_pending_requests)
    app = FastAPI(
        title="nnre",
        summary="Entity and relation extraction.",
        version=version("nnre_allennlp"),
        lifespan=lambda _: batcher.start(),
        max_body_size=settings.max_body_bytes,
        docs_url=None,  # Both documentation pages load scripts from the internet.
        redoc_url=None,
    )
    app.add_middleware(
        TrustedHostMiddleware, allowed_hosts=settings.trusted_hosts, www_redirect=False
    )
    authentication = [] if settings.token is None else [_require_token(settings.token)]
    page = render_page()

    async def predict_records(records: list[Any]) -> list[Document]:
        try:
            return await batcher.predict(parse_records(records))
        except OverloadError:
            message, headers = "The queue is full. Retry later.", {"Retry-After": "1"}
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, message, headers) from None
        except InputError as error:
            raise HTTPException(HTTPStatus.UNPROCESSABLE_CONTENT, str(error)) from error

    @app.post(
        "/extract",
        dependencies=authentication,
        response_model=Record | list[Record | ErrorRecord],
        responses={422: {"model": ErrorRecord | Error}, "default": {"model": Error}},
        openapi_extra={"requestBody": build_request_schema()},
    )
    async def extract_relations(request: Request) -> Response:
        """Predict one record, or a list of records in order, as `nnre predict` does."""
        body = await read_json_body(request, settings.body_timeout)
        if isinstance(body, list):
            return _build_response(list(map(to_record, await predict_records(body))))
        [document] = await predict_records([body])
        return _build_response(to_record(document), is_valid=not is_error(document))

    @app.get("/model", dependencies=authentication)
    async def get_model() -> ModelDescription:
        """Return the model's labels and dev scores."""
        return description

    @app.get("/health")
    async def get_health() -> dict[str, str | int]:
        """Report that the model is loaded, and how many requests are waiting for it."""
        return {"status": "ok", "pending_requests": batcher.pending_count}

    @app.get("/", include_in_schema=False)
    async def get_page() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": CONTENT_SECURITY_POLICY})

    @app.post("/preview", dependencies=authentication, include_in_schema=False)
    async def preview_record(request: Request) -> Response:
        [document] = await predict_records([await read_json_body(request, settings.body_timeout)])
        preview = build_preview(document, description.entity_labels)
        return _build_response(preview, is_valid=not is_error(document))

    return app


def _require_token(token: str) -> Any:
    async def check_token(
        authorization: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())],
    ) -> None:
        if not secrets.compare_digest(authorization.credentials.encode(), token.encode()):
            headers = {"WWW-Authenticate": "Bearer"}
            raise HTTPException(HTTPStatus.UNAUTHORIZED, "The token is incorrect.", headers)

    return Depends(check_token)


def _build_response(value: Any, is_valid: bool = True) -> Response:
    status = HTTPStatus.OK if is_valid else HTTPStatus.UNPROCESSABLE_CONTENT
    return Response(encode_json(value), status, media_type="application/json")
