"""Runs a function once a module has been imported."""

import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType


class _Watcher(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, action: Callable[[ModuleType], object]) -> None:
        self.name, self.action, self.is_searching = name, action, False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self.name or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                self.action(module)

        spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec


def when_imported(name: str, action: Callable[[ModuleType], object]) -> None:
    """`action` may be called more than once."""
    if name in sys.modules:
        action(sys.modules[name])
    elif not any(
        isinstance(each, _Watcher) and (each.name, each.action) == (name, action)
        for each in sys.meta_path
    ):
        sys.meta_path.insert(0, _Watcher(name, action))
