from agents.scripted.heuristics import best_knock as best_knock  # MOVED
from agents.scripted.heuristics import best_layoff as best_layoff  # MOVED
from agents.scripted.heuristics import expected_deadwood as expected_deadwood  # MOVED
from agents.scripted.heuristics import finishes_a_meld as finishes_a_meld  # MOVED
from agents.scripted.heuristics import least_deadwood_throws as least_deadwood_throws  # MOVED
