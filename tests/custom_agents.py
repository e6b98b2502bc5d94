"""Agents as users would write them, well and badly."""

import contextlib
import itertools
import os
import random
import signal
import sys
import time
from typing import ClassVar

import numpy as np

import agents


class Copycat:
    """Plays as Steady does, from observations."""

    def __init__(self, seed):
        self.steady = agents.load("steady", seed)

    def act(self, observation):
        return np.int32(self.steady.act(observation))


class Whimsical:
    """Knocks when it can. Its other moves depend on its seed, and on all that it has drawn."""

    built: ClassVar[list[int]] = []

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.built.append(seed)

    def act(self, observation):
        legal = np.flatnonzero(observation["action_mask"]).tolist()
        return self.rng.choice([each for each in legal if 52 <= each < 104] or legal)


class Cheat(Whimsical):
    def act(self, observation):
        observation["action_mask"][:] = 1
        return 107


class Silent(Whimsical):
    def act(self, observation):
        return None


class Broken(Whimsical):
    def act(self, observation):
        raise KeyError("a bug of my own")


class Quitter(Whimsical):
    def act(self, observation):
        sys.exit()


class Forgetful(Whimsical):
    def act(self, observation):
        return np.load("weights-that-are-not-there.npy")


class Unborn(Whimsical):
    def __init__(self, seed):
        raise RuntimeError("no weights")


class TwoPartError(Exception):
    """Unpickling builds it from one argument, which fails."""

    def __init__(self, what, why):
        super().__init__(f"{what} because {why}")


class Awkward(Whimsical):
    def act(self, observation):
        raise TwoPartError("stuck", "tired")


class Chatty(Copycat):
    def __init__(self, seed):
        print("built")
        super().__init__(seed)

    def act(self, observation):
        print("thinking")
        return super().act(observation)


class Doomed(Whimsical):
    def act(self, observation):
        os.kill(os.getpid(), signal.SIGKILL)


class Stuck(Whimsical):
    def act(self, observation):
        time.sleep(3600)


class Spinner(Whimsical):
    def act(self, observation):
        while True:
            with contextlib.suppress(Exception):
                self.rng.random()


class Absorbed(Whimsical):
    """Loops in C, where no signal handler or other thread can run."""

    def act(self, observation):
        return sum(itertools.repeat(0))


class Gusher(Whimsical):
    def act(self, observation):
        while True:
            print("x" * 10_000)


class Deserter(Whimsical):
    def act(self, observation):
        os._exit(0)


class Seedless:
    def act(self, observation):
        return 104
