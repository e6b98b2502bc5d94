"""Users' agents that go wrong in the middle of a run: on rank 0, or only on another."""

import contextlib
import multiprocessing
import os
import sys
import time

from tests.custom_agents import Whimsical


class Moody(Whimsical):
    """Plays well until the file $MOOD exists. That holds where to go wrong, and how."""

    def act(self, observation):
        if os.path.exists(os.environ["MOOD"]):  # noqa: PTH110
            with open(os.environ["MOOD"]) as file:  # noqa: PTH123
                where, how = file.read().split()
            if (where == "other") == (multiprocessing.parent_process() is not None):
                return getattr(self, how)()
        return super().act(observation)

    def read(self):
        os.stat("my-missing-weights")  # noqa: PTH116

    def ask(self):
        input()

    def cheat(self):
        return 107

    def sleep(self):
        print("asleep", file=sys.stderr, flush=True)
        time.sleep(3600)

    def ignore(self):
        while True:
            with contextlib.suppress(BaseException):
                self.sleep()
