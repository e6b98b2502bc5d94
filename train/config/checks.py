from train.config.validation import validate as validate  # MOVED
