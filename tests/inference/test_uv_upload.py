import pytest
import ray
from ray._private import ray_constants

from nnre_allennlp.inference.bulk.cluster import connect_to_ray


@pytest.mark.parametrize("address", ["local", "auto"])
def test_connect_to_ray_disables_uv_upload_after_ray_import(address, monkeypatch):
    def record_setting(*arguments, **options):
        settings.append(ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV)

    settings = []
    monkeypatch.setenv("RAY_ADDRESS", address)
    monkeypatch.setattr(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", True)
    monkeypatch.setattr(ray, "init", record_setting)
    with connect_to_ray():
        assert settings == [False]
