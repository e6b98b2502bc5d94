from agents.search.payoffs import points_for_seat_0 as points_for_seat_0  # MOVED
