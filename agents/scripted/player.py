from agents.scripted.levels import Scripted as Scripted  # MOVED
