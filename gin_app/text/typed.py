from gin_app.text.choices import meant_move as meant_move  # MOVED
