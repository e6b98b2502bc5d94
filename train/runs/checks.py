"""What is checked before a run's folder is made, so that a mistake leaves nothing behind."""

from train.config.opponents import find_opponent
from train.config.reading import convert_settings
from train.config.schema import PAST, SELF, Config
from train.objectives.registry import OBJECTIVES


def check_new_run(config: Config) -> Config:
    """Refuse a run that could not learn. Returns the config with all of its settings filled in."""
    config = completed(convert_settings(config))
    from train.learning.dry_run import check_that_it_learns  # Torch is slow to import.

    check_that_it_learns(config)
    return config


def completed(config: Config) -> Config:
    """Open all that the config names, and fill in the default settings of its parts."""
    for name in config.agents:
        if name not in (SELF, PAST):
            with find_opponent(name, config).closing() as player:
                player.agent(0)
    for registry, part in config.parts.items():
        registry.find(part.name, config.sources.modules.get(registry.kind))
        given = [*part.settings, *(config.ppo_settings if registry is OBJECTIVES else ())]
        whole = part.model_validate(registry.defaults(part.name, given) | part.model_dump())
        config = config.model_copy(update={registry.kind: whole})
    return config
