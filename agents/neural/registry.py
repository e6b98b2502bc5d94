"""Models by name. Loads without torch.

A stored file only names a model. Its code comes from this package, from a module that the user
imports, or from an installed package's entry point.
"""

import importlib
import json
import re
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

from agents.outside.boundary import AgentError, guarded
from gin_env.errors import InputError, brief

T = TypeVar("T", bound=Callable[..., Any])

OPTIONS = "options"  # The built-in network.
GROUP = "gin.models"
NAME = r"\w[\w.-]{0,63}"
_BUILT_IN = {OPTIONS: "agents.neural.options.network", "mlp": "agents.neural.mlp"}
_MAIN = ("__main__", "__mp_main__")

_models: dict[str, Callable[..., Any]] = {}
_homes = dict(_BUILT_IN)  # The module that registers each model, whether or not it has yet.
_imported: list[str] = []


def register_model(name: str) -> Callable[[T], T]:
    """A class decorator, which lets configs and checkpoints name a `torch.nn.Module`.

    It is built as `Model(observation_size=..., **settings)`. docs/models.md has the contract.
    """
    if not (isinstance(name, str) and re.fullmatch(NAME, name)):
        raise InputError(f'Give a model a name, as in register_model("tiny"), not {brief(name)}.')

    def register(model: T) -> T:
        home, taken_by = model.__module__, _homes.get(name)
        if taken_by not in (None, home):  # A module that is run again may replace its own.
            raise InputError(f"The name {name!r} is taken by a model of {taken_by}.")
        _models[name], _homes[name] = model, home
        return model

    return register


def find_model(name: str, home: object = None) -> Callable[..., Any]:
    """`home` is where a file says that it came from. That goes in a message, and no further."""
    if name not in _models and name in _homes:
        _import(_homes[name])
    broken = [] if name in _models else _load_entry_points(name)
    if name in _models:
        return _models[name]
    if isinstance(home, str) and re.fullmatch(r"[\w.]{1,200}", home) and home not in _MAIN:
        advice = f"It came from the module {home}. If you trust that: gin --import {home} ..."
    else:
        advice = "Import the module that registers it: gin --import MODULE ..."
    known = ", ".join(sorted({*_homes, *entry_points(group=GROUP).names}))
    missing = f"The model {brief(name)} is not registered (these are: {known}). {advice}"
    raise InputError("\n".join([missing, *broken]))


def home_of(name: str) -> str | None:
    """The module that another process must import for this model, if there is one."""
    return None if name in _BUILT_IN or _homes.get(name) in _MAIN else _homes.get(name)


def is_in_main_script(name: str) -> bool:
    return _homes.get(name) in _MAIN


def import_modules(modules: Iterable[str]) -> None:
    """What `gin --import` does. The current folder is searched too, and a file's path will do."""
    for module in modules:
        file = Path(module)
        folder, name = (file.parent, file.stem) if file.suffix == ".py" else (Path(), module)
        if str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
        _import(name)
        if module not in _imported:
            _imported.append(module)


def imported() -> list[str]:
    return list(_imported)


def bequest() -> str:
    """What a child process with our `sys.path` must `inherit`, to know the models that we do."""
    return json.dumps([_imported, {name: home_of(name) for name in _homes if home_of(name)}])


def inherit(bequeathed: str) -> None:
    modules, homes = json.loads(bequeathed)
    _homes.update(homes)
    import_modules(modules)


def _import(module: str) -> None:
    with guarded(module, f"Cannot import {module}"):
        importlib.import_module(module)


def _load_entry_points(name: str) -> list[str]:
    """The one of that name or, as one may register many, all. Says why any others failed."""
    offered, broken = entry_points(group=GROUP), []
    for point in offered.select(name=name) or offered:
        try:
            with guarded(point.module, f"Cannot load {point.value}, an entry point of {GROUP}"):
                found = point.load()
                if callable(found) and found not in _models.values():
                    register_model(point.name)(found)
        except AgentError as error:
            if point.name == name:
                raise
            broken.append(str(error))
    return broken
