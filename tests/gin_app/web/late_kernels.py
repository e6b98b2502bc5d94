"""Run as a program, with a bot and an adviser: name the kernels first used after a table opens."""

import gc
import sys

from gin_app.session import Session
from gin_env.jit.compiler import Kernel
from tests.gin_app import scenes


def loaded():
    kernels = [each for each in gc.get_objects() if type(each) is Kernel]
    return {(each.__name__, types) for each in kernels for types in each.signatures}


def main(bot, adviser):
    with Session(bot, adviser=adviser, seed=1, reveal=True) as session, scenes.served(session):
        at_first = loaded()
        assert at_first
        scenes.play_until(session, "game_over")
        session.review()
        print(*(name for name, _ in loaded() - at_first))


if __name__ == "__main__":
    main(*sys.argv[1:])
