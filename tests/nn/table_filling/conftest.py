import pytest

from tests.support.table_problems import SCHEMES


@pytest.fixture(scope="session", params=SCHEMES)
def scheme(request):
    return SCHEMES[request.param]
