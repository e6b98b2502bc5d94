from agents.networks.model import as_planes as as_planes  # MOVED
