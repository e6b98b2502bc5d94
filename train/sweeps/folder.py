"""A sweep's folder: its settings, and the checkpoints they name. docs/sweeps.md lists its files."""

import filecmp
import importlib.metadata
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from gin_env.common.errors import InputError
from gin_env.common.files import PathLike, read_json, write_json
from gin_env.common.folders import ResumableFolder
from train import migrations
from train.config.manifest import MANIFEST, Manifest
from train.config.schema import Config, validate
from train.sweeps.changes import Behaviour, changed_part, repeatable_behaviour
from train.sweeps.grid import Setting

FORMAT = "gin-sweep"
VERSION = 1
RESULTS, FIGURE = "results.json", "sweep.png"


class _Entry(BaseModel):
    changes: list[str]
    config: dict[str, Any]
    behaviour: Behaviour = {}
    release: str | None = None  # The one that `behaviour` was seen with.


class _Plan(BaseModel):
    """sweep.json. The settings are all that were ever asked for, in the order of their folders."""

    settings: list[_Entry]
    has_defaults_of_0_3: bool = True  # Releases up to 0.3 did not store this key.


class SweepFolder(ResumableFolder):
    def __init__(self, path: PathLike) -> None:
        super().__init__(path, "sweep")
        self.check()
        self._plan_as_read, self._plan = self._read_plan(), self._read_plan()
        self.settings = [
            Setting(
                tuple(each.changes), validate(migrations.stored_config(each.config), self.manifest)
            )
            for each in self._plan.settings
        ]

    @property
    def has_defaults_of_0_3(self) -> bool:
        return self._plan.has_defaults_of_0_3

    def extend(self, asked: Sequence[Setting], redo: Callable[[Setting], Config | None]) -> None:
        """Add what is new. `redo` gives the config that an old setting's changes would make now."""
        configs, names = [each.config for each in asked], {each.name: each for each in asked}
        unasked = [each for each in self.settings if each.config not in configs]
        for old in unasked:
            if old.name in names:
                raise self._differs(old, names[old.name].config)
        shares_no_setting = unasked and unasked == self.settings
        if shares_no_setting and all(redo(old) != old.config for old in unasked):
            raise self._differs(unasked[0], redo(unasked[0]) or asked[0].config)
        for setting in asked:
            if setting.config not in [each.config for each in self.settings]:
                self.settings.append(setting)
                entry = _Entry(changes=list(setting.changes), config=setting.config.model_dump())
                self._plan.settings.append(entry)

    def home(self, setting: Setting) -> Path:
        place = self._place(setting)
        words = re.sub(r"[^\w.]+", "-", self.settings[place].name, flags=re.ASCII)
        return self.path / f"{place + 1:02}-{words[:60]}".rstrip("-.")

    def check_code(
        self, setting: Setting, config: Config, tell: Callable[[str], None]
    ) -> Behaviour:
        """Refuse a setting whose code has changed since its first run. Returns how it behaves."""
        entry, has_runs = self._plan.settings[self._place(setting)], bool(self._runs(setting))
        release = importlib.metadata.version("gin-rummy-lab")
        if has_runs and entry.release == release:
            if part := changed_part(config, entry.behaviour):
                raise InputError(
                    f"The code of {part} has changed since the setting {setting.name} began to "
                    f"train. Undo that, delete {self.home(setting)} to train it again, or choose "
                    "another --out."
                )
            return entry.behaviour
        if has_runs:  # Our own code may behave differently in another release.
            tell("This sweep was begun by another release, so only later changes of code are seen.")
        entry.release, (entry.behaviour, erratic) = release, repeatable_behaviour(config)
        for part in erratic[:1]:
            tell(f"The results of {part} do not repeat, so a change in its code will not be seen.")
        return entry.behaviour

    def with_fixed_checkpoints(
        self, settings: Sequence[Setting], scratch: Path, tell: Callable[[str], None]
    ) -> list[Config]:
        """Each setting's config, with copies of its checkpoints that cannot change."""
        first: dict[str, Manifest] = {}  # The first run to have each name.
        for setting in (*settings, *self.settings):  # Those not asked for now may be later.
            for run in self._runs(setting):
                for name in run.inputs.keys() & set(setting.config.checkpoints):
                    other = first.setdefault(name, run)
                    if setting in settings and other.inputs[name] != run.inputs[name]:
                        raise InputError(
                            f"{name} changed between the runs {other.path.parent} and "
                            f"{run.path.parent}. Delete those that should train again, or choose "
                            "another --out."
                        )
        files: dict[str, Path] = {}
        originals = {name: s.config.file(name) for s in settings for name in s.config.checkpoints}
        for number, (name, original) in enumerate(originals.items()):
            if name in first:
                files[name] = first[name].find(name)
                if not filecmp.cmp(files[name], original, shallow=False):
                    tell(f"{name} has changed since this sweep began, so its runs use the old one.")
            else:
                files[name] = shutil.copyfile(original, scratch / f"{number}{original.suffix}")
        return [setting.config.with_files(files) for setting in settings]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Store the settings, and keep other processes out of the folder."""
        with self.held():
            if self._read_plan() != self._plan_as_read:
                raise InputError(
                    f"Another process has changed the sweep in {self.path}. Try again."
                )
            write_json(self.manifest, FORMAT, VERSION, self._plan.model_dump())
            yield

    def _read_plan(self) -> _Plan:
        if not self.has_begun:
            return _Plan(settings=[], has_defaults_of_0_3=False)
        try:
            return _Plan.model_validate(read_json(self.manifest, FORMAT, VERSION))
        except ValidationError:
            raise InputError(
                f"{self.manifest} is damaged: it does not list the settings."
            ) from None

    def _runs(self, setting: Setting) -> list[Manifest]:
        return [Manifest.read(file) for file in sorted(self.home(setting).glob(f"*/{MANIFEST}"))]

    def _place(self, setting: Setting) -> int:
        return [each.config for each in self.settings].index(setting.config)

    def _differs(self, old: Setting, new: Config) -> InputError:
        before, now = old.config.dotted(), new.dotted()
        keys = [key for key in before | now if before.get(key) != now.get(key)]
        return InputError(
            f"{self.path} holds a different sweep. Its config differs in: {', '.join(keys)}. "
            "Choose another --out."
        )
