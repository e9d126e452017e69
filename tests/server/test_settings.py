import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.server.settings import ServerSettings

TOKEN = "0123456789abcdef"


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_settings_accept_loopback_without_token(host):
    settings = ServerSettings(host=host)
    assert settings.url_host in settings.trusted_hosts
    assert "*" not in settings.trusted_hosts


@pytest.mark.parametrize(
    "options",
    [{"host": "0.0.0.0"}, {"host": "::"}, {"host": "a.invalid"}, {"allowed_hosts": ["a.invalid"]}],
)
def test_settings_require_token_beyond_loopback(options):
    with pytest.raises(InputError, match="NNRE_TOKEN"):
        ServerSettings(**options)
    assert TOKEN not in repr(ServerSettings(**options, token=TOKEN))


@pytest.mark.parametrize("token", ["", "short", "é" * 16, f"{TOKEN}\n"])
def test_settings_reject_invalid_token(token):
    with pytest.raises(InputError, match="at least 16"):
        ServerSettings(token=token)


@pytest.mark.parametrize(
    ("name", "value"),
    [("host", ""), ("port", 65536), ("max_body_bytes", 0), ("allowed_hosts", ["a.invalid:80"])],
)
def test_settings_reject_invalid_value(name, value):
    with pytest.raises(InputError, match=name):
        ServerSettings(token=TOKEN, **{name: value})
