from gin_env.records import game


def decisions(record, version=1):  # type: ignore  # MOVED: use game.decisions(record)
    return game.decisions(record)
