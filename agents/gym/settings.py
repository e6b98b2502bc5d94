"""The one-seat envs' arguments as attributes, so that setting one takes effect or raises."""

from typing import Any

SETTINGS = (
    "opponent",
    "rules",
    "episode",
    "reward",
    "layoffs",
    "deadwood_reward",
    "gamma",
    "version",
)


def shared(values: tuple[Any, ...]) -> Any:
    """A vector env's setting: the value that its envs share, or else each env's."""
    return values[0] if all(value == values[0] for value in values) else values


def _setting(name: str) -> Any:
    return property(
        lambda env: env._get_setting(name), lambda env, value: env._set_setting(name, value)
    )


class HasSettings:
    """A base for the envs and their wrappers. A wrapper passes each setting to the env inside."""

    opponent, rules, episode, reward, layoffs, deadwood_reward, gamma, version = map(
        _setting, SETTINGS
    )

    def _get_setting(self, name: str) -> Any:
        raise NotImplementedError

    def _set_setting(self, name: str, value: Any) -> None:
        raise NotImplementedError
