from gin_env.core.results import FinalCount as FinalCount  # MOVED
from gin_env.core.results import HandResult as HandResult  # MOVED
from gin_env.core.results import ShownHand as ShownHand  # MOVED
from gin_env.core.results import count_game as count_game  # MOVED
from gin_env.core.results import deadwood as deadwood  # MOVED
from gin_env.core.results import final_count as final_count  # MOVED
from gin_env.core.results import result_of as result_of  # MOVED
