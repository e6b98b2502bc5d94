"""Does the opponent knock at once, or wait? His earlier hands tell."""

from agents.networks.engineered.options.habits import MID_HAND, earlier_hand
from gin_env.core.earlier import KEPT
from gin_env.core.scoring import UNDERCUT, WALL
from gin_env.core.sight import Sight
from gin_env.jit import kernel

MOST = 4  # Signs, either way.
KNOCKS_AT_ONCE = 3  # From so many on, he probably does.


@kernel
def signs_of_haste(sight: Sight) -> int:
    """Up for each knock, and down for each gin and each knock that he plainly passed up.

    Where the earlier hands are not shown, the size of his wins must do.
    """
    if earlier_hand(sight.earlier, 0)[0] < 0:
        wins = min(int(sight.hands_won[1]), MOST)
        is_small = sight.scores[1] < sight.hands_won[1] * int(sight.rules.gin_bonus)
        return min(2 * wins, MOST) if is_small else -wins
    signs = 0
    for ago in range(KEPT):
        outcome, he_ended, turn, points = earlier_hand(sight.earlier, ago)
        if he_ended:
            signs += -2 if outcome > UNDERCUT else 3 if turn >= MID_HAND else 1
        elif UNDERCUT < outcome < WALL and points <= sight.knock_limit:
            signs -= 3  # Nothing is laid off on gin, so he held that little.
    return max(min(signs, MOST), -MOST)
