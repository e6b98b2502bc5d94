"""Models, objectives and rewards by name. Loads without torch.

A stored file only names one. Its code comes from this project, from a module that the user
imports, or from an installed package's entry point.
"""

import functools
import importlib
import inspect
import json
import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar, cast

from agents.external.boundary import AgentError, guarded
from gin_env.common.errors import InputError, brief, find_name, unknown

T = TypeVar("T", bound=Callable[..., Any])

OPTIONS = "options"  # The built-in network.
NAME = r"\w[\w.-]{0,63}"
MADE_AS = "_gin_design"  # The attribute in which a registered model keeps its name and settings.
_MAIN = ("__main__", "__mp_main__")

# By kind and name: the user's module that registers it, whether or not it has yet.
_homes: defaultdict[str, dict[str, str]] = defaultdict(dict)
_imported: list[str] = []


class Registry:
    """The things of one `kind`. `built_in` gives the module of each that comes with the project."""

    def __init__(self, kind: str, built_in: Mapping[str, str]) -> None:
        self.kind, self.built_in = kind, built_in
        self._group = f"gin.{kind}s"  # Of entry points.
        self._found: dict[str, Callable[..., Any]] = {}

    @property
    def _homes(self) -> dict[str, str]:
        return {**_homes[self.kind], **self.built_in}

    def register(self, name: str) -> Callable[[T], T]:
        if not (isinstance(name, str) and re.fullmatch(NAME, name)):
            example = f'register_{self.kind}("mine")'
            raise InputError(f"Give the {self.kind} a name, as in {example}, not {brief(name)}.")

        def register(made: T) -> T:
            home, taken_by = made.__module__, self._homes.get(name)
            if taken_by not in (None, home):  # A module that is run again may replace its own.
                raise InputError(f"The name {name!r} is taken by the {self.kind} of {taken_by}.")
            self._found[name] = made = self._prepare(name, made)
            if name not in self.built_in:
                _homes[self.kind][name] = home
            return made

        return register

    def _prepare(self, name: str, made: T) -> T:
        return made

    def find(self, name: str, home: object = None) -> Callable[..., Any]:
        """`home` is where a file says that it came from. That goes in a message, and no further."""
        if name not in self._found and name in self._homes:
            _import(self._homes[name])
        broken = [] if name in self._found else self._load_entry_points(name)
        if name in self._found:
            return self._found[name]
        known = sorted({*self._homes, *entry_points(group=self._group).names})
        if (meant := find_name(name, known)) not in (None, name):
            return self.find(str(meant))
        if isinstance(home, str) and re.fullmatch(r"[\w.]{1,200}", home) and home not in _MAIN:
            advice = f"It came from the module {home}. If you trust that: gin --import {home} ..."
        else:
            advice = "Import the module that registers it: gin --import MODULE ..."
        missing = (
            f"The {self.kind} {brief(name)} is not registered (these are: {', '.join(known)})."
        )
        raise InputError("\n".join([f"{missing} {advice}", *broken]))

    def home_of(self, name: str) -> str | None:
        """The module that another process must import for it, if there is one."""
        return None if self.is_in_main_script(name) else _homes[self.kind].get(name)

    def is_in_main_script(self, name: str) -> bool:
        return self._homes.get(name) in _MAIN

    def defaults(self, name: str, settings: Collection[str], *, given: int = 0) -> dict[str, Any]:
        """Its simple defaults, so that a run outlives a change to them. Refuses unknown `settings`.

        Its first `given` parameters, like a model's `observation_size`, are no settings.
        """
        parameters = list(inspect.signature(self.find(name)).parameters.values())[given:]
        defaults = {
            each.name: each.default
            for each in parameters
            if each.name != "observation_size"
            and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }
        if all(each.kind != each.VAR_KEYWORD for each in parameters):
            for key in sorted(set(settings) - defaults.keys()):
                raise unknown(f"setting of the {self.kind} {name!r}:", key, ["name", *defaults])
        for key, default in defaults.items() if given else ():
            if default is inspect.Parameter.empty and key not in settings:
                raise InputError(f"The {self.kind} {name!r} needs the setting {key}.")
        return {
            key: value
            for key, value in defaults.items()
            if type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))
        }

    def _load_entry_points(self, name: str) -> list[str]:
        """The one of that name or, as one may register many, all. Says why any others failed."""
        offered, broken = entry_points(group=self._group), []
        for point in offered.select(name=name) or offered:
            failure = f"Cannot load {point.value}, an entry point of {self._group}"
            try:
                with guarded(point.module, failure):
                    found = point.load()
                    if callable(found) and found not in self._found.values():
                        self.register(point.name)(found)
            except AgentError as error:
                if point.name == name:
                    raise
                broken.append(str(error))
        return broken


class _Models(Registry):
    def _prepare(self, name: str, made: T) -> T:
        return _remembering_settings(name, made)


MODELS = _Models(
    "model",
    {
        OPTIONS: "agents.networks.engineered.options.network",
        "cards": "agents.networks.engineered.cards.network",
        "mlp": "agents.networks.engineered.mlp",
        "card-net": "agents.networks.card_net",
    },
)


def register_model(name: str) -> Callable[[T], T]:
    """A class decorator, which lets configs and checkpoints name a `torch.nn.Module`.

    It is built as `Model(observation_size=..., **settings)`. docs/models.md has the contract.
    """
    return MODELS.register(name)


def _remembering_settings(name: str, make: T) -> T:
    """Have each instance say how it was made, so that `save_model` needs no more than it."""
    is_a_class = isinstance(make, type)
    inner: Any = make.__init__ if is_a_class else make

    @functools.wraps(inner)
    def construct(*arguments: Any, **keywords: Any) -> Any:
        result = inner(*arguments, **keywords)
        signature = inspect.signature(inner)
        given = signature.bind(*arguments, **keywords).arguments
        module = given.pop(next(iter(signature.parameters))) if is_a_class else result
        for each in signature.parameters.values():
            given |= given.pop(each.name, {}) if each.kind == each.VAR_KEYWORD else {}
        given.pop("observation_size", None)
        if hasattr(module, "__dict__") and (type(module) is make or not is_a_class):
            vars(module)[MADE_AS] = {**given, "name": name}
        return result

    if is_a_class:
        make.__init__ = construct  # type: ignore[method-assign]
    return make if is_a_class else cast(T, construct)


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


def export_registrations() -> str:
    """What a child process with our `sys.path` needs, to know the names that we do."""
    homes = {
        kind: {name: home for name, home in named.items() if home not in _MAIN}
        for kind, named in _homes.items()
    }
    return json.dumps([_imported, homes])


def restore_registrations(text: str) -> None:
    modules, homes = json.loads(text)
    for kind, named in homes.items():
        _homes[kind].update(named)
    import_modules(modules)


def _import(module: str) -> None:
    with guarded(module, f"Cannot import {module}"):
        importlib.import_module(module)
