"""Defers imports inside other packages until the imported name is first used.

This is the behavior of Python 3.15's lazy imports (PEP 810). A deferred name is absent from its
module's globals, so its first lookup reaches the module's private builtins, which import it. No
code ever sees a placeholder, and the modules keep working after the block ends.
"""

import builtins
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name
from types import ModuleType
from typing import Any


@contextmanager
def defer_imports(deferred_by_importer: Mapping[str, Collection[str]]) -> Iterator[None]:
    """Defer top-level import statements in the modules that are first imported within the block.

    Args:
        deferred_by_importer: For each module or top-level package, the modules whose import it
            defers, with their submodules. Nothing may rely on those imports' side effects.
    """
    finder = _Finder(deferred_by_importer)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _Finder:
    def __init__(self, deferred_by_importer: Mapping[str, Collection[str]]) -> None:
        self._deferred_by_importer = deferred_by_importer

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        table = self._deferred_by_importer
        deferred_modules = table.get(name) or table.get(name.partition(".")[0])
        spec = PathFinder.find_spec(name, path, target) if deferred_modules else None
        if deferred_modules and spec and type(spec.loader) is SourceFileLoader:
            spec.loader = _Loader(name, spec.loader.path, deferred_modules)
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, deferred_modules: Collection[str]) -> None:
        super().__init__(name, path)
        self._prefixes = tuple(f"{module_name}." for module_name in deferred_modules)

    def exec_module(self, module: ModuleType) -> None:
        namespace: Any = _Namespace(module, self._prefixes)
        exec(self.get_code(module.__name__), vars(module), namespace)  # type: ignore[arg-type]


class _DeferredImport:
    """The result of an import statement, from which the statement takes the names to bind."""

    def __init__(self, run_import: partial[Any]) -> None:
        self.__run_import = run_import

    def __call__(self) -> Any:
        return self.__run_import()

    def __getattr__(self, name: str) -> _DeferredImport:
        return _DeferredImport(partial(lambda: getattr(self(), name)))


class _Builtins(dict[str, Any]):
    """The builtins of one module, which also resolve its deferred names."""

    def __init__(self, module: ModuleType) -> None:
        super().__init__(vars(builtins))
        self._module = module
        self.deferred: dict[str, list[_DeferredImport]] = {}
        """The imports that bind each name. `import a.b` and `import a.c` both bind `a`."""

    def __missing__(self, name: str) -> Any:
        return self.resolve(name) if name in self.deferred else vars(builtins)[name]

    def resolve(self, name: str) -> Any:
        if name not in self.deferred:
            raise AttributeError(f"module {self._module.__name__!r} has no attribute {name!r}")
        *_, value = (run_import() for run_import in self.deferred[name])
        return vars(self._module).setdefault(name, value)


class _Namespace:
    """The locals of a module's top-level code: its globals, without the deferred names."""

    def __init__(self, module: ModuleType, prefixes: tuple[str, ...]) -> None:
        self._globals, self._prefixes = vars(module), prefixes
        self._builtins = self._globals["__builtins__"] = _Builtins(module)
        self._builtins["__import__"] = self._import

    def __getitem__(self, name: str) -> Any:
        return self._globals[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if type(value) is _DeferredImport:
            self._builtins.deferred.setdefault(name, []).append(value)
            self._globals.pop(name, None)
            self._globals.setdefault("__getattr__", self._builtins.resolve)
        else:
            self._globals[name] = value

    def __delitem__(self, name: str) -> None:
        if self._builtins.deferred.pop(name, None) is None or name in self._globals:
            del self._globals[name]

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        run_import = partial(builtins.__import__, name, globals, None, fromlist, level)
        if locals is not self or "*" in (fromlist or ()):  # `locals` is None inside a function
            return run_import()
        module_name = resolve_name("." * level + name, globals["__package__"])
        if not fromlist:  # `import a.b` binds `a`
            module_name = module_name.partition(".")[0]
        is_deferred = f"{module_name}.".startswith(self._prefixes)
        return _DeferredImport(run_import) if is_deferred else run_import()
