"""`options`: the model of `champion-2` and the levels. It scores a few moves by their features."""
