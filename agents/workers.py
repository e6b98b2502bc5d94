"""MOVED to gin_env.common.processes."""

from collections.abc import Callable
from functools import partial

from agents.networks import registry
from gin_env.common.processes import available_cores as available_cores  # MOVED
from gin_env.common.processes import count_workers as count_workers  # MOVED
from gin_env.common.processes import pass_to_workers
from gin_env.common.processes import report as report  # MOVED
from gin_env.common.processes import run_all as run_all  # MOVED
from gin_env.common.processes import torch_on_one_thread as torch_on_one_thread  # MOVED


def preparation() -> Callable[[], None]:
    return partial(registry.restore_registrations, registry.export_registrations())


if hasattr(registry, "export_registrations"):
    pass_to_workers(preparation)
