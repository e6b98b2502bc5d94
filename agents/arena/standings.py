from agents.arena.ratings import Standings as Standings  # MOVED
