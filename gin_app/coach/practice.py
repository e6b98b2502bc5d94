from gin_app.session.practice import NOTHING_DUE as NOTHING_DUE  # MOVED
from gin_app.session.practice import Practice as Practice  # MOVED
from gin_app.session.practice import Puzzle as Puzzle  # MOVED
