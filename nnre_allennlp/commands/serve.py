"""Serve a trained model over HTTP.

POST /extract takes a record or a list of records, and GET / is a page for trying a text. If the
environment variable NNRE_TOKEN is set, clients must send it as a bearer token. It is required for
any --host other than loopback.
"""

import argparse
import os
import sys

from nnre_allennlp.commands._device_arguments import add_device_argument
from nnre_allennlp.common.archives import resolve_archive_path
from nnre_allennlp.common.errors import require_extra
from nnre_allennlp.common.garbage_collection import freeze_gc
from nnre_allennlp.inference.loading import load
from nnre_allennlp.server.description import describe_model
from nnre_allennlp.server.settings import TOKEN_VARIABLE, ServerSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `nnre serve` to `parser`."""
    parser.add_argument("model", metavar="MODEL", help="a model.tar.gz, or its run directory")
    parser.add_argument(
        "--host", default=ServerSettings.host, help="the listening address (default: %(default)s)"
    )
    parser.add_argument(
        "--port",
        type=int,
        default=ServerSettings.port,
        help="the TCP port, or 0 for any free one (default: %(default)s)",
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="also accept this Host header, such as a reverse proxy's (repeatable)",
    )
    parser.add_argument(
        "--max-body-bytes",
        type=int,
        default=ServerSettings.max_body_bytes,
        metavar="N",
        help="reject larger requests with status 413 (default: %(default)s)",
    )
    parser.add_argument(
        "--max-pending-requests",
        type=int,
        default=ServerSettings.max_pending_requests,
        metavar="N",
        help="reject further requests with status 503 (default: %(default)s)",
    )
    parser.add_argument("--threshold", type=float, help="the minimum score, from 0 to 1")
    add_device_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    """Serve the model that `arguments` name until SIGINT or SIGTERM."""
    settings = ServerSettings(
        host=arguments.host,
        port=arguments.port,
        token=os.environ.get(TOKEN_VARIABLE),
        allowed_hosts=arguments.allow_host,
        max_body_bytes=arguments.max_body_bytes,
        max_pending_requests=arguments.max_pending_requests,
    )
    archive_path = resolve_archive_path(arguments.model)
    require_extra("serve", "nnre serve", "fastapi", "uvicorn")
    from nnre_allennlp.server._app import create_app
    from nnre_allennlp.server._runner import create_server, open_listener

    overrides = {} if arguments.threshold is None else {"model.threshold": arguments.threshold}
    with open_listener(settings) as listener:  # first, since the model takes seconds to load
        model = load(archive_path, cuda_device=arguments.cuda_device, overrides=overrides)
        app = create_app(model.pipe, describe_model(model), settings)
        freeze_gc()
        url = f"http://{settings.url_host}:{listener.getsockname()[1]}"
        print(f"Serving on {url}", file=sys.stderr)
        create_server(app).run([listener])
