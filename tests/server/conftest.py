"""A real server on a free loopback port, in front of a model that tests can pause."""

import re
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest

from nnre_allennlp.common.document import Entity, Relation
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.server._app import create_app
from nnre_allennlp.server._runner import create_server, open_listener
from nnre_allennlp.server.description import ModelDescription
from nnre_allennlp.server.settings import ServerSettings

TIMEOUT = 60


class FakeModel:
    """Labels capitalized words, and relates the first two."""

    def __init__(self):
        self.batches = []
        self.thread_ids = set()
        self.unpaused = threading.Event()
        self.unpaused.set()

    def pipe(self, documents):
        self.batches.append([document.text for document in documents])
        self.thread_ids.add(threading.get_ident())
        assert self.unpaused.wait(TIMEOUT)
        for document in documents:
            if document.text == "crash":
                raise RuntimeError("internal detail")
            if document.text == "unsupported":
                raise InputError("The text is unsupported.")
            matches = re.finditer(r"[A-Z]\w+", document.text)
            entities = [Entity(*match.span(), "Name", 0.9) for match in matches]
            relations = [Relation(0, 1, "knows", 0.8)] if len(entities) > 1 else []
            yield replace(document, entities=entities, relations=relations)


@pytest.fixture
def wait_until():
    def poll_condition(condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return poll_condition


@pytest.fixture
def start_service():
    with ExitStack() as stack:

        def start_with_settings(**options):
            model, settings = FakeModel(), ServerSettings(port=0, **options)
            description = ModelDescription(["Name"], ["knows"], {"relation_f1": 0.5})
            app = create_app(model.pipe, description, settings)
            listener, server = stack.enter_context(open_listener(settings)), create_server(app)
            port = listener.getsockname()[1]
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            stack.callback(model.unpaused.set)
            url = f"http://127.0.0.1:{port}"
            client = httpx.Client(base_url=url, timeout=TIMEOUT, trust_env=False)
            stack.enter_context(client)
            return SimpleNamespace(
                model=model, app=app, server=server, listener=listener, port=port, client=client
            )

        yield start_with_settings
