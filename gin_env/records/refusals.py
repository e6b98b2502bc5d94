from gin_env.records.hand import kinds_due as kinds_due  # MOVED
from gin_env.records.hand import why_not as why_not  # MOVED
