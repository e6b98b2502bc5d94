from train.learning.opponent_pool import KNOCKERS as KNOCKERS  # MOVED
from train.learning.opponent_pool import SELF_PLAY as SELF_PLAY  # MOVED
from train.learning.opponent_pool import kind_of as kind_of  # MOVED
