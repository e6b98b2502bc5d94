from gin_app.session.position import Position as Position  # MOVED
from gin_app.session.position import position_of as position_of  # MOVED
