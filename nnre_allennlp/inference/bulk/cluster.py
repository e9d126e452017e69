"""Connects to the Ray cluster at RAY_ADDRESS, or starts one that listens only on loopback."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.processors import count_usable_cpus

_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}


def get_cluster_address() -> str | None:
    """Return the address of the user's cluster, if there is one."""
    address = os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address


@contextmanager
def connect_to_ray(cpus: int | None = None) -> Iterator[None]:
    """Connect to Ray within the block. A new cluster has `cpus` CPUs, by default all."""
    with patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"):
        # At "error", Ray's core warns of how Ray Data itself starts workers, on every run.
        os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
        import ray
        from ray._private import ray_constants

        try:
            # Under `uv run`, Ray would upload the working directory. It reads the variable of this
            # name when it is imported, which may have happened already.
            with patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False):
                if address := get_cluster_address():
                    _join_cluster(address)
                else:
                    _start_cluster(cpus or count_usable_cpus())
            yield
        finally:
            ray.shutdown()


def _join_cluster(address: str) -> None:
    import ray

    hint = "Run the command on one of the cluster's machines, with RAY_ADDRESS=auto."
    if "://" in address:
        raise InputError(f"RAY_ADDRESS is {address}, where Ray Data cannot run. {hint}")
    try:
        ray.init(address, **_QUIET)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"RAY_ADDRESS is {address}: {error}\n{hint}") from error


def _start_cluster(cpus: int) -> None:
    """Ray has no public switch for either patch. If it renames one, this fails before it starts."""
    import ray
    from ray._private import node, ray_constants

    os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] = "0"  # for the processes that it starts
    with (
        # Otherwise Ray listens on every interface, and finds its address by a route to 8.8.8.8.
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # That server asks the clouds' metadata addresses, even with no dashboard or usage reports.
        patch.object(node.Node, "start_api_server"),
    ):
        # So does the description of a TPU.
        ray.init("local", num_cpus=cpus, resources={"TPU": 0}, include_dashboard=False, **_QUIET)
