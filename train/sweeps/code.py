"""The user's own code that a setting runs, as digests, so that a sweep can tell when it changes.

A module is digested name by name. So a new objective may join the old ones in their file, and
comments and layout may change.
"""

import ast
import hashlib
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from agents.external.programs import PREFIX, words_of
from agents.loading import names_a_class, read_checkpoint
from agents.networks.registry import MODELS
from train.config.schema import Config

Digests: TypeAlias = dict[str, dict[str, str]]  # By module or program, then by top-level name.

_NOT_THE_USERS = ("gin_env", "agents", "train", "gin_app", "torch")
_LIBRARIES = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh", ".rb", ".pl", ".lua", ".jl", ".jar", ".exe")


def files_of(config: Config) -> dict[str, Path]:
    """The modules and programs behind a config that has been checked, and so has imported them."""
    classes = [name for name in config.agents if names_a_class(name)]
    modules = [name.partition(":")[0] for name in classes if not name.startswith(PREFIX)]
    modules += [part.__module__ for part in _parts(config)]
    files: dict[str, Path] = {}
    packages = {module.partition(".")[0] for module in modules}
    for module in modules:  # The list grows.
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        package = module.partition(".")[0]
        is_a_library = file.startswith(_LIBRARIES) and package not in packages
        if file and not (module in files or is_a_library or package in _NOT_THE_USERS):
            files[module] = Path(file).absolute()
            modules += _imports(module, files[module])
    for program in (name for name in classes if name.startswith(PREFIX)):
        for word in words_of(program):
            if os.path.isfile(word) and (word.endswith(_SCRIPTS) or os.access(word, os.X_OK)):  # noqa: PTH113
                files[word] = Path(word).absolute()
    return files


def digests_of(files: Mapping[str, Path]) -> Digests:
    return {name: _digests(file) for name, file in files.items()}


def first_change(before: Digests, now: Digests) -> str | None:
    """What is no longer as it was, in words. An addition is no change."""
    for source, digests in before.items():
        for name, digest in digests.items():
            if source in now and now[source].get(name) != digest:
                return f"{name} in {source}" if name else source
    return None


def _parts(config: Config) -> list[object]:
    """Its model, objective and reward, and the models of its checkpoints."""
    designs = [read_checkpoint(str(config.file(name))).design for name in config.checkpoints]
    own = (registry.find(part.name) for registry, part in config.registered.items())
    return [*own, *(MODELS.find(design.name) for design in designs)]


def _statements(file: Path) -> list[ast.stmt] | None:
    with suppress(OSError, SyntaxError, ValueError):
        return ast.parse(file.read_bytes()).body if file.suffix == ".py" else None
    return None


def _imports(module: str, file: Path) -> Iterator[str]:
    package = sys.modules[module].__package__
    for node in (node for each in _statements(file) or () for node in ast.walk(each)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _digests(file: Path) -> dict[str, str]:
    if (statements := _statements(file)) is None:
        return {"": _digest(file.read_bytes() if file.is_file() else b"")}
    texts = {"": ""}  # The statements that bind no name, such as calls.
    for statement in statements:
        for name, text in _bindings(statement):
            texts[name] = f"{texts.get(name, '')}{text}\n"
    return {name: _digest(text.encode()) for name, text in texts.items()}


def _bindings(statement: ast.stmt) -> list[tuple[str, str]]:
    text = ast.unparse(statement)
    match statement:
        case ast.Expr(ast.Constant()) | ast.If(ast.Compare(ast.Name("__name__"))):
            return []
        case ast.ClassDef(name):
            return [(name, text)]
        case ast.Import(names) | ast.ImportFrom(_, names):
            origin = text.partition("import ")[0]
            return [(each.asname or each.name, origin + each.name) for each in names]
        case _ if "sweep(" in text:  # A script may hold both a model and the values to try.
            return []
        case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [(name, text)]
    return [("", text)]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
