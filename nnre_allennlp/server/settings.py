"""The address, credentials and limits of the service."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import ip_address

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.validation import check_setting

TOKEN_VARIABLE = "NNRE_TOKEN"
MIN_TOKEN_LENGTH = 16
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class ServerSettings:
    """Validated settings. A service that other machines can reach must have a token.

    Attributes:
        host: The address or name to listen on.
        port: The TCP port, or 0 for any free one.
        token: The bearer token that clients must send, if any.
        allowed_hosts: Further accepted values of the Host header, without a port.
        max_body_bytes: The size of the largest accepted request body.
        max_pending_requests: The number of requests that may be queued or in prediction.
        body_timeout: The seconds that a client has to send a request body.

    Raises:
        InputError: If a value is out of range, or a required token is missing.
    """

    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = field(default=None, repr=False)
    allowed_hosts: Sequence[str] = ()
    max_body_bytes: int = 1_000_000
    max_pending_requests: int = 256
    body_timeout: float = 30

    def __post_init__(self) -> None:
        check_setting("host", self.host, bool(self.host), "an address or a host name")
        check_setting("port", self.port, 0 <= self.port <= 65535, "from 0 to 65535")
        for name in "max_body_bytes", "max_pending_requests", "body_timeout":
            check_setting(name, getattr(self, name), getattr(self, name) > 0, "positive")
        for host in self.allowed_hosts:
            is_valid = bool(re.fullmatch(r"[\w.-]+|\[[0-9a-fA-F:]+\]", host, re.ASCII))
            check_setting("allowed_hosts", host, is_valid, "a host without a scheme or port")
        self._check_token()

    @property
    def url_host(self) -> str:
        """`host` as a URL contains it: an IPv6 address is in brackets."""
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def trusted_hosts(self) -> list[str]:
        """The accepted Host headers, which stop a web page from using DNS rebinding."""
        if self.allowed_hosts or _is_loopback(self.host):
            return [*_LOOPBACK_HOSTS, self.url_host, *self.allowed_hosts]
        return ["*"]  # The machine's names are unknown, and such a page does not have the token.

    def _check_token(self) -> None:
        if self.token is None:
            if self.allowed_hosts or not _is_loopback(self.host):
                option = "--allow-host" if self.allowed_hosts else f"--host {self.host}"
                raise InputError(
                    f"{option} exposes the service to other machines, so it requires a token:\n"
                    f'export {TOKEN_VARIABLE}="$(openssl rand -hex 32)"'
                )
        elif len(self.token) < MIN_TOKEN_LENGTH or not re.fullmatch("[!-~]+", self.token):
            raise InputError(
                f"{TOKEN_VARIABLE} must be at least {MIN_TOKEN_LENGTH} printable ASCII characters, "
                "without spaces."
            )


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
