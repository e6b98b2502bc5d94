from agents.runner import Runner as Room  # noqa: F401  # MOVED
from agents.runner import deal_next_hands as deal_next_hands  # MOVED
from agents.runner import play_scripted as play_scripted  # MOVED
from agents.runner import start_game_with_keys as start_game_with_keys  # MOVED
