from gin_app.session.saves import Save as Save  # MOVED
