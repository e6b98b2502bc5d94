from gin_env.envs.observation import OBSERVATION_SIZE, check_version
from gin_env.envs.observation import RULE_PLACES as RULE_PLACES  # MOVED
from gin_env.envs.observation import observation_layout as observation_layout  # MOVED
from gin_env.envs.observation import vector_space as vector_space  # MOVED

LATEST = 1  # MOVED: there is one version
SIZES = (OBSERVATION_SIZE, OBSERVATION_SIZE)  # MOVED: use OBSERVATION_SIZE


def as_version(version: object, rules: object = None) -> int:  # MOVED: use check_version
    check_version(version)
    return 1
