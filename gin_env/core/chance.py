"""Randomness without hidden state: every random number is derived from a key and an index."""

import enum
import hashlib

import numpy as np

from gin_env.common.errors import whole_number
from gin_env.jit import Ints, kernel


class Purpose(enum.Enum):
    """What a stream of deals is for. One seed gives unrelated streams for different purposes."""

    PLAY = "play"
    TRAINING = "training"
    SELECTION = "selection"
    EVALUATION = "evaluation"
    AGENT = "agent"


def stream(purpose: Purpose, seed: int) -> int:
    """The key from which all of one purpose's randomness under `seed` is derived."""
    text = f"{purpose.value} {whole_number('seed', seed, 0)}"
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


@kernel
def derive(key: int, index: int) -> int:
    """The `index`th random number of `key`, in 63 bits (SplitMix64; Steele et al. 2014)."""
    z = np.uint64(key) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((z ^ z >> np.uint64(31)) >> np.uint64(1)))


@kernel
def next_key(keys: Ints, which: int) -> int:
    """A fresh key from one of `keys`, which moves on."""
    keys[which] += 1
    return derive(keys[which], 0)


@kernel
def shuffle(deck: Ints, key: int) -> None:
    """Fill `deck` with the 52 cards in a random order (Fisher-Yates, inside out)."""
    for card in range(52):
        place = (derive(key, card) >> 8) * (card + 1) >> 55
        deck[card] = deck[place]
        deck[place] = card
