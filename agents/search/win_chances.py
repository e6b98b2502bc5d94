from agents.search.payoffs import win_chances_under as win_chances_under  # MOVED
