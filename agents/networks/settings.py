"""The settings of a model, an objective or a reward, as the parameters of its signature."""

import inspect
import json
import math
import typing
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from gin_env.common.errors import InputError, brief, unknown

# The type of a parameter that has no annotation, by the type of its default. Whoever writes
# `scale=1` seldom means to forbid 0.5.
_LIKE_ITS_DEFAULT: dict[type, Any] = {
    bool: bool,
    int: int | float,
    float: float,
    str: str,
    list: list,
    tuple: tuple,
}


class Settings:
    """The parameters of `function` that a config may set.

    The trainer passes the first `supplied` parameters itself, and also `observation_size`.
    `title` names the function in messages, as in "objective 'ppo'".
    """

    def __init__(self, title: str, function: Callable[..., Any], supplied: int) -> None:
        try:
            signature = inspect.signature(function, eval_str=True)
        except (NameError, AttributeError):  # An annotation that only a type checker can resolve.
            signature = inspect.signature(function)
        parameters = list(signature.parameters.values())
        self._title = title
        self._takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters)
        self._parameters = {
            each.name: each
            for each in parameters[supplied:]
            if each.name != "observation_size"
            and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }

    def check_names(self, given: Collection[str]) -> None:
        """Refuse a setting that the function does not take, or the lack of one that it needs."""
        for key in given:
            if key not in self._parameters and not self._takes_any:
                raise unknown(f"setting of the {self._title}:", key, ["name", *self._parameters])
        for key, parameter in self._parameters.items():
            if parameter.default is parameter.empty and key not in given:
                raise InputError(f"The {self._title} needs the setting {key}.")

    def defaults(self) -> dict[str, Any]:
        """The defaults that a file can hold. A run stores them, and so outlives a change to one."""
        defaults = {key: parameter.default for key, parameter in self._parameters.items()}
        return {
            key: value
            for key, value in defaults.items()
            if type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))
        }

    def convert(self, key: str, value: object, text: str | None = None) -> Any:
        """Check `value` against its parameter's type, and return it as JSON would store that type.

        `text` is what was typed on a command line, where 007 may be a number or a name.
        """
        adapter, problems = self._adapter(key), []
        readings = [value] if text is None else [value, text]
        if str(value).lower() in ("none", "null") and self._may_be_none(key):
            readings.insert(0, None)
        for reading in readings:
            try:
                converted = adapter.validate_python(reading)
            except ValidationError as error:
                problems.append(error.errors()[0]["msg"].partition(", unable")[0])
                continue
            if not isinstance(reading, bool) or isinstance(converted, bool):
                return adapter.dump_python(converted, mode="json")
            problems.append("Input should be a number")  # Pydantic takes true for 1.
        wanted = problems[0].removeprefix("Input ")
        raise InputError(f"The setting {key} of the {self._title} {wanted}, not {brief(value)}.")

    def arguments(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Stored settings as keyword arguments: a list becomes the tuple that was asked for, say.

        A value that does not fit is passed as it is, since an older run may have trained with it.
        """
        arguments = dict(stored)
        for key, value in stored.items():
            with suppress(ValidationError):
                arguments[key] = self._adapter(key).validate_json(json.dumps(value), strict=True)
        return arguments

    def _may_be_none(self, key: str) -> bool:
        parameter = self._parameters.get(key)
        return parameter is not None and (
            parameter.default is None or type(None) in typing.get_args(parameter.annotation)
        )

    def _adapter(self, key: str) -> TypeAdapter[Any]:
        if (parameter := self._parameters.get(key)) is None:
            return TypeAdapter(Any)
        annotation = parameter.annotation
        if annotation is not parameter.empty and not isinstance(annotation, str):
            with suppress(PydanticUserError):  # A class that pydantic cannot build.
                return TypeAdapter(annotation)
        return TypeAdapter(_LIKE_ITS_DEFAULT.get(type(parameter.default), Any))
