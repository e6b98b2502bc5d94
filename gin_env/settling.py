from gin_env.core.results import settle as settle  # MOVED
