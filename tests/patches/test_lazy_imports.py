import sys
from importlib import import_module

import pytest

from nnre_allennlp.patches.lazy_imports import defer_imports

SLOW_MODULES = {
    "__init__": "class Base: ...\nVALUE = 1",
    "first": "VALUE = 2",
    "second": "VALUE = 3",
}


@pytest.fixture
def import_source(tmp_path, monkeypatch):
    """Return a function that imports source code, in which the package `slow` is deferred."""
    (tmp_path / "slow").mkdir()
    for name, source in SLOW_MODULES.items():
        (tmp_path / "slow" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)

    def import_source(source):
        (tmp_path / "importer.py").write_text(source)
        finders = sys.meta_path[:]
        with defer_imports({"importer": ["slow"]}):
            module = import_module("importer")
        assert sys.meta_path == finders
        return module

    yield import_source
    for name in ("importer", "slow", "slow.first", "slow.second"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("statements", "expression", "expected"),
    [
        ("import slow", "slow.VALUE", 1),
        ("import slow.first as renamed", "renamed.VALUE", 2),
        ("import slow.first, slow.second", "slow.first.VALUE + slow.second.VALUE", 5),
        ("from slow import VALUE as renamed, second", "renamed + second.VALUE", 4),
        ("from slow import Base", "type(Base)", type),
        ("VALUE = 0\nfrom slow import VALUE", "VALUE", 1),
    ],
)
def test_defer_imports_waits_for_first_use(statements, expression, expected, import_source):
    module = import_source(f"{statements}\ndef evaluate(): return {expression}")
    assert "slow" not in sys.modules
    assert module.evaluate() == expected


def test_defer_imports_resolves_top_level_use(import_source):
    module = import_source("from slow import Base, VALUE\nclass Child(Base): value = VALUE")
    assert (module.Child.__base__, module.Child.value) == (sys.modules["slow"].Base, 1)


def test_defer_imports_resolves_attribute_access(import_source):
    module = import_source("from slow import VALUE, Base\ndel Base")
    assert module.VALUE == 1
    assert not hasattr(module, "Base")


@pytest.mark.parametrize("source", ["from slow import *", "def run(): import slow\nrun()"])
def test_defer_imports_keeps_star_and_local_imports_eager(source, import_source):
    import_source(source)
    assert "slow" in sys.modules


def test_defer_imports_reports_missing_name_on_use(import_source):
    module = import_source("from slow import missing\ndef evaluate(): return missing")
    with pytest.raises(AttributeError, match="missing"):
        module.evaluate()
