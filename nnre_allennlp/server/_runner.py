"""Runs the application on uvicorn."""

import socket

import uvicorn
from fastapi import FastAPI

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.server.settings import ServerSettings


def open_listener(settings: ServerSettings) -> socket.socket:
    """Return a socket that listens on the host and port in `settings`.

    Raises:
        InputError: If the address is unavailable.
    """
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {settings.url_host}:{settings.port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from error
    # Connections inherit this. Without it, a response's body waits for its headers' delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(app: FastAPI) -> uvicorn.Server:
    """Return a server for `app`. On SIGINT or SIGTERM it answers the accepted requests first."""
    config = uvicorn.Config(
        app, lifespan="on", ws="none", log_level="warning", access_log=False, server_header=False
    )
    return uvicorn.Server(config)
