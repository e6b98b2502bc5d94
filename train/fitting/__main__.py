"""python -m train.fitting OUT [--only PART] [--player AGENT] [--hands N] [--seed N]"""

import argparse

from gin_env.errors import InputError
from train.fitting.parts import PARTS, fit_part

parser = argparse.ArgumentParser("python -m train.fitting", description="Fit search's files.")
parser.add_argument("out", help="the folder for them")
parser.add_argument("--only", choices=PARTS)
parser.add_argument("--player", default="champion", help="whose play they are fitted to")
parser.add_argument("--hands", type=int, help="by default, as many as for the shipped file")
parser.add_argument("--seed", type=int, default=0)
given = parser.parse_args()
try:
    for part in [given.only] if given.only else PARTS:
        print(fit_part(part, given.out, player=given.player, hands=given.hands, seed=given.seed))
except (InputError, OSError) as error:
    parser.error(str(error))
