"""Imports whole packages, whose modules register their classes with AllenNLP."""

import pkgutil
from importlib import import_module
from types import ModuleType


def import_submodules(*packages: ModuleType) -> None:
    """Import every module in `packages`, recursively."""
    for package in packages:
        for module_info in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module_info.name)
