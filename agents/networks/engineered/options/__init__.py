"""The built-in network, which scores a few options by their compiled features."""
