from train.players import find_opponent as find_opponent  # MOVED
