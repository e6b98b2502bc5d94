"""`cards`: the model of `champion-3`. It reads each card in the hand, and values every move."""
