from train.config.schema import validate as validate  # MOVED
