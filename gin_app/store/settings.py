from gin_app.session.settings import Settings as Settings  # MOVED
