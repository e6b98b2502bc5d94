from gin_app.session.tutor import Line as Line  # MOVED
from gin_app.session.tutor import Tutor as Tutor  # MOVED
