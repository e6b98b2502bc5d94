"""Models, objectives and rewards by name. This module does not import torch.

A stored file holds only a name, and never causes an import. The code for the name comes from this
project, from a module that the user imports, or from an installed package's entry point.
"""

import functools
import importlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import catalogue
import cloudpickle

from agents.external.boundary import guarded
from gin_env.common.errors import InputError, brief, find_name
from gin_env.common.processes import pass_to_workers

if TYPE_CHECKING:
    from agents.networks.settings import Settings

T = TypeVar("T", bound=Callable[..., Any])

OPTIONS = "options"  # The model that a config's [network] describes.
NAME = r"\w[\w.-]{0,63}"
MADE_AS = "_gin_model_config"  # Where an instance of a registered model keeps its settings.


class Entry(NamedTuple):
    function: Callable[..., Any]
    needs: Any = None  # What else it was registered with.


_registries: list["Registry"] = []
_imported: list[str] = []  # The modules of `gin --import`.
# What the parent process had registered, by kind and name: an `Entry` pickled, or why it was not.
_inherited: dict[tuple[str, str], bytes | str] = {}


class Registry:
    """The functions of one `kind`, such as "objective", by name.

    `built_in` gives the module of each one that comes with the project, to be imported when it is
    first asked for. The trainer passes the first `supplied` arguments, and a config the rest.
    """

    def __init__(self, kind: str, built_in: Mapping[str, str], supplied: int = 0) -> None:
        self.kind, self.built_in, self._supplied = kind, built_in, supplied
        self._table = catalogue.create("gin", kind)
        self._group = f"gin.{kind}s"  # Of its entry points.
        _registries.append(self)

    def register(self, name: str, needs: object = None) -> Callable[[T], T]:
        if not (isinstance(name, str) and re.fullmatch(NAME, name)):
            example = f'register_{self.kind}("mine")'
            raise InputError(f"Give the {self.kind} a name, as in {example}, not {brief(name)}.")

        def register(function: T) -> T:
            owner = self.built_in.get(name) or self._module_of(name)
            if owner not in (None, function.__module__):  # A module may replace its own.
                raise InputError(f"The name {name!r} is taken by the {self.kind} of {owner}.")
            if self is MODELS:
                function = _remembering_settings(name, function)
            self._table.register(name, func=Entry(function, needs))
            return function

        return register

    def knows(self, name: str) -> bool:
        """Whether `name` is built in or registered, or an installed package offers it."""
        if name not in self._table:
            if name in self.built_in:
                _import(self.built_in[name])
            elif (self.kind, name) in _inherited:
                self._take_from_parent(name)
            else:
                self._load_entry_point(name)
        return name in self._table

    def spelling(self, name: str) -> str:
        """The known name that `name` is a loose spelling of, or else `name` itself."""
        return find_name(name, self._names()) or name

    def entry(self, name: str, module: object = None) -> Entry:
        """`module` is where a file says that the name came from. It is used only in the error."""
        if self.knows(name) or self.knows(name := self.spelling(name)):
            return cast(Entry, self._table.get(name))
        if isinstance(module, str) and re.fullmatch(r"(?!__)[\w.]{1,200}", module):
            advice = (
                f"It came from the module {module}. If you trust that: gin --import {module} ..."
            )
        else:
            advice = "Import the module that registers it: gin --import MODULE ..."
        missing = f"The {self.kind} {brief(name)} is not registered"
        missing += f" (these are: {', '.join(self._names())}). {advice}"
        # A package's one entry point may register several names.
        with guarded(name, f"{missing}\nAn entry point of {self._group} failed to load"):
            for point in entry_points(group=self._group):
                point.load()
        if name not in self._table:
            raise InputError(missing)
        return cast(Entry, self._table.get(name))

    def find(self, name: str, module: object = None) -> Callable[..., Any]:
        return self.entry(name, module).function

    def settings(self, name: str) -> "Settings":
        from agents.networks.settings import Settings  # Pydantic is slow to import.

        return Settings(f"{self.kind} {name!r}", self.find(name), self._supplied)

    def defaults(self, name: str, given: Iterable[str]) -> dict[str, Any]:
        """The defaults of its settings, after a check that `given` are the ones that it takes."""
        settings = self.settings(name)
        settings.check_names(list(given))
        return settings.defaults()

    def home_of(self, name: str) -> str | None:
        """The module that a user would `--import` to register `name`, if there is one."""
        module = None if name in self.built_in else self._module_of(name)
        return None if module in ("__main__", "__mp_main__") else module

    def _names(self) -> list[str]:
        return sorted({*self.built_in, *self._table.get_all()})

    def _module_of(self, name: str) -> str | None:
        return self._table.get(name).function.__module__ if name in self._table else None

    def _load_entry_point(self, name: str) -> None:
        """An entry point may name the function itself, or a module that registers it."""
        for point in entry_points(group=self._group, name=name):
            with guarded(name, f"Cannot load the entry point {name} of {self._group}"):
                found = point.load()
            if callable(found) and name not in self._table:
                self.register(name)(found)

    def _take_from_parent(self, name: str) -> None:
        failure = f"The {self.kind} {name!r} cannot be sent to another process"
        if isinstance(sent := _inherited[self.kind, name], str):
            raise InputError(f"{failure}: {sent}. Move it to a module of its own.")
        with guarded(name, failure):
            self._table.register(name, func=pickle.loads(sent))

    def _pickled(self) -> dict[tuple[str, str], bytes | str]:
        """Each of the user's entries alone, so that one that fails does not stop the others."""
        pickled: dict[tuple[str, str], bytes | str] = {}
        for name, entry in self._table.get_all().items():
            if name not in self.built_in:
                try:
                    pickled[self.kind, name] = cloudpickle.dumps(entry)
                except Exception as error:
                    pickled[self.kind, name] = str(error)
        return pickled


MODELS = Registry(
    "model",
    {
        "card-net": "agents.networks.card_net",
        OPTIONS: "agents.networks.engineered.options.network",
        "cards": "agents.networks.engineered.cards.network",
        "mlp": "agents.networks.engineered.mlp",
    },
)


def register_model(name: str) -> Callable[[T], T]:
    """A class decorator, which lets configs and checkpoints name a `torch.nn.Module`.

    It is built as `Model(observation_size=..., **settings)`. docs/models.md has the contract.
    """
    return MODELS.register(name)


def _remembering_settings(name: str, make: T) -> T:
    """Have each instance note how it was made, so that `save_model` needs only the instance."""
    is_a_class = isinstance(make, type)
    inner: Any = make.__init__ if is_a_class else make

    @functools.wraps(inner)
    def construct(*arguments: Any, **keywords: Any) -> Any:
        result = inner(*arguments, **keywords)
        signature = inspect.signature(inner)
        given = signature.bind(*arguments, **keywords).arguments
        module = given.pop(next(iter(signature.parameters))) if is_a_class else result
        for each in signature.parameters.values():
            if each.kind == each.VAR_KEYWORD:
                given |= given.pop(each.name, {})
        given.pop("observation_size", None)
        if hasattr(module, "__dict__") and (type(module) is make or not is_a_class):
            vars(module)[MADE_AS] = {**given, "name": name}
        return result

    if is_a_class:
        make.__init__ = construct  # type: ignore[method-assign]
    return make if is_a_class else cast(T, construct)


def import_modules(modules: Iterable[str]) -> None:
    """What `gin --import` does. It takes a module of the current folder too, or a file's path."""
    for module in modules:
        file = Path(module).expanduser()
        folder, name = (file.parent, file.stem) if file.suffix == ".py" else (Path(), module)
        if str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
        _import(name)
        if module not in _imported:
            _imported.append(module)


def imported() -> list[str]:
    return list(_imported)


def registrations() -> Callable[[], None]:
    """A function for a child process to call, after which it knows the names that this one does.

    What a module defines is imported there again. What a script or a notebook defines is copied.
    """
    pickled = dict(_inherited)
    for registry in _registries:
        pickled |= registry._pickled()
    return functools.partial(_inherit, list(_imported), pickled)


pass_to_workers(registrations)


def _inherit(modules: list[str], pickled: dict[tuple[str, str], bytes | str]) -> None:
    _inherited.update(pickled)
    import_modules(modules)


def _import(module: str) -> None:
    with guarded(module, f"Cannot import {module}"):
        importlib.import_module(module)
