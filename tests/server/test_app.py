import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

from nnre_allennlp.server import batching
from nnre_allennlp.server._requests import MAX_RECORD_COUNT

TOKEN = "0123456789abcdef"
JSON_TYPE = {"Content-Type": "application/json"}


def post_text(service, text, **options):
    return service.client.post("/extract", json={"text": text}, **options)


def get_pending_count(service):
    return service.client.get("/health").json()["pending_requests"]


def send_headers_only(service, content_length):
    with closing(HTTPConnection("127.0.0.1", service.port, timeout=60)) as connection:
        connection.request("POST", "/extract", None, JSON_TYPE | {"Content-Length": content_length})
        return connection.getresponse().status


@pytest.fixture
def queue_texts(wait_until):
    """Pauses the model on the first text, queues the others, and returns response futures."""
    with ThreadPoolExecutor(32) as executor:

        def submit_texts(service, texts):
            service.model.unpaused.clear()
            futures = [executor.submit(post_text, service, texts[0])]
            wait_until(lambda: service.model.batches)
            futures += [executor.submit(post_text, service, text) for text in texts[1:]]
            wait_until(lambda: get_pending_count(service) == len(texts))
            return futures

        yield submit_texts


def test_extract_returns_record_with_extra_keys(start_service):
    record = {"id": 7, "text": "😀 Ada met Omar \ud800", "label": ["x"], "_id": {"a": None}}
    response = start_service().client.post(
        "/extract", content=json.dumps(record), headers=JSON_TYPE
    )
    result = response.json()
    assert result.items() >= record.items()
    assert [(entity["start"], entity["end"]) for entity in result["entities"]] == [(2, 5), (10, 14)]
    assert result["relations"][0]["tail_text"] == "Omar"


def test_extract_returns_error_records_in_list_order(start_service):
    client = start_service().client
    response = client.post("/extract", json=[{"text": "Ada"}, {"id": 2}, "Omar", {"text": ""}])
    assert response.status_code == 200
    assert ["error" in record for record in response.json()] == [False, True, True, False]
    assert response.json()[1]["id"] == 2
    assert client.post("/extract", json=[]).json() == []


@pytest.mark.parametrize("body", [{"text": 3}, {}, "Ada", 3])
def test_extract_rejects_invalid_single_record(start_service, body):
    response = start_service().client.post("/extract", json=body)
    assert response.status_code == 422
    assert json.loads(response.json()["input"]) == body


@pytest.mark.parametrize("body", [b"", b'{"text": ', b'{"text": "\xff"}', b"[" * 500_000], ids=len)
def test_extract_rejects_invalid_json(start_service, body):
    response = start_service().client.post("/extract", content=body, headers=JSON_TYPE)
    assert response.status_code == 400
    assert "not JSON" in response.json()["detail"]


def test_extract_accepts_byte_order_mark_and_charset(start_service):
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    body = '{"text": "Ada", "weight": NaN}'.encode("utf-8-sig")
    record = start_service().client.post("/extract", content=body, headers=headers).json()
    assert (record["text"], record["weight"]) == ("Ada", None)


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "text/plain"}])
def test_extract_requires_json_content_type(start_service, headers):
    response = start_service().client.post("/extract", content='{"text": "Ada"}', headers=headers)
    assert response.status_code == 415


def test_extract_rejects_oversized_requests(start_service):
    service = start_service(max_body_bytes=50_000)
    assert send_headers_only(service, 50_001) == 413
    chunks = iter([b" " * 50_000, b"[]"])
    assert service.client.post("/extract", content=chunks, headers=JSON_TYPE).status_code == 413
    assert service.client.post("/extract", json=[0] * (MAX_RECORD_COUNT + 1)).status_code == 413
    assert service.model.batches == []
    assert service.client.post("/extract", content="[]".ljust(50_000), headers=JSON_TYPE).is_success


def test_extract_times_out_incomplete_body(start_service):
    assert send_headers_only(start_service(body_timeout=0.01), 10) == 408


def test_concurrent_requests_share_one_batch_and_thread(start_service, queue_texts):
    service, texts = start_service(), [f"Text{index}" for index in range(32)]
    futures = queue_texts(service, texts)
    service.model.unpaused.set()
    assert [future.result().json()["entities"][0]["text"] for future in futures] == texts
    assert list(map(len, service.model.batches)) == [1, 31]
    assert len(service.model.thread_ids) == 1


def test_batch_size_is_bounded(start_service, queue_texts):
    service = start_service()
    futures = queue_texts(service, ["a" * 60_000] * 5)
    service.model.unpaused.set()
    assert all(future.result().is_success for future in futures)
    assert list(map(len, service.model.batches)) == [1, 2, 2]


def test_model_error_fails_only_its_request(start_service, queue_texts):
    service = start_service()
    futures = queue_texts(service, ["Ada", "crash", "Omar", "unsupported"])
    service.model.unpaused.set()
    responses = [future.result() for future in futures]
    assert [response.status_code for response in responses] == [200, 500, 200, 422]
    assert "internal detail" not in responses[1].text
    assert get_pending_count(service) == 0


@pytest.mark.parametrize(("request_limit", "character_limit"), [(2, 1000), (100, 120)])
def test_overload_is_rejected_while_model_is_busy(
    start_service, queue_texts, monkeypatch, request_limit, character_limit
):
    monkeypatch.setattr(batching, "MAX_PENDING_CHARACTER_COUNT", character_limit)
    service = start_service(max_pending_requests=request_limit)
    futures = queue_texts(service, ["Ada", "Omar"])
    response = post_text(service, "Mira")
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
    service.model.unpaused.set()
    assert all(future.result().is_success for future in futures)
    assert post_text(service, "a" * 2000).is_success  # An idle service accepts any valid body.


def test_shutdown_answers_pending_requests(start_service, queue_texts, wait_until):
    service, texts = start_service(), ["Ada", "Omar", "Mira"]
    futures = queue_texts(service, texts)
    service.server.should_exit = True
    wait_until(lambda: service.listener.fileno() == -1)
    service.model.unpaused.set()
    assert [future.result().json()["text"] for future in futures] == texts


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("other.invalid", 400), ("localhost.invalid", 400)],
)
def test_host_header_is_checked(start_service, host, status):
    service = start_service()
    assert service.client.get("/", headers={"Host": host}).status_code == status
    assert post_text(service, "Ada", headers={"Host": host}).status_code == status


def test_allowed_host_is_accepted(start_service):
    client = start_service(token=TOKEN, allowed_hosts=["proxy.invalid"]).client
    assert client.get("/health", headers={"Host": "proxy.invalid"}).status_code == 200
    assert client.get("/health", headers={"Host": "other.invalid"}).status_code == 400


@pytest.mark.parametrize("route", ["POST /extract", "POST /preview", "GET /model"])
def test_token_protects_model_routes(start_service, route):
    client = start_service(token=TOKEN).client
    values = [b"Basic a", b"Bearer wrong", b"Bearer \xe9", f"Bearer {TOKEN}"]
    statuses = [
        client.request(*route.split(), json={"text": "Ada"}, headers=headers).status_code
        for headers in [{}, *({"Authorization": value} for value in values)]
    ]
    assert statuses == [401, 401, 401, 401, 200]


def test_openapi_describes_public_routes(start_service):
    schema = start_service(token=TOKEN).client.get("/openapi.json").json()
    assert schema["paths"].keys() == {"/extract", "/model", "/health"}
    operation = schema["paths"]["/extract"]["post"]
    assert operation["security"] == [{"HTTPBearer": []}]
    assert "application/json" in operation["requestBody"]["content"]


def test_openapi_schemas_match_records(start_service):
    service = start_service()
    schemas = service.client.get("/openapi.json").json()["components"]["schemas"]
    record = post_text(service, "Ada met Omar").json()
    assert set(schemas["Record"]["required"]) == record.keys()
    assert set(schemas["Entity"]["required"]) == record["entities"][0].keys()
    assert set(schemas["Relation"]["required"]) == record["relations"][0].keys()
