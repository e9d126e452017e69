"""The record format, for the OpenAPI description only: `formats.records` parses and writes it."""

from typing import Any

from pydantic import BaseModel, Field


class InputRecord(BaseModel, extra="allow"):
    """A text, as `text`, `sentence` or `tokens`. Other keys are copied to the response."""

    text: str | None = Field(None, examples=["Ada Okoro works for Northwind."])
    sentence: str | None = None
    tokens: list[str] | None = None
    id: Any = None


class Entity(BaseModel, extra="allow"):
    """A labelled span. Offsets count Unicode code points, and `end` is exclusive."""

    start: int
    end: int
    label: str
    text: str
    score: float


class Relation(BaseModel, extra="allow"):
    """A labelled pair. `head` and `tail` index the record's `entities`."""

    head: int
    tail: int
    label: str
    head_text: str
    tail_text: str
    score: float


class Record(BaseModel, extra="allow"):
    """An input record with its predictions."""

    id: Any = None
    text: str
    entities: list[Entity]
    relations: list[Relation]


class ErrorRecord(BaseModel):
    """The response to an invalid input record, which `input` contains as JSON."""

    id: Any = None
    error: str
    input: str


class Error(BaseModel):
    """The reason that a request was rejected."""

    detail: str


def build_request_schema() -> dict[str, Any]:
    """Return the OpenAPI `requestBody` of one record or a list of records."""
    record = InputRecord.model_json_schema()
    schema = {"anyOf": [record, {"type": "array", "items": record}]}
    return {"required": True, "content": {"application/json": {"schema": schema}}}
