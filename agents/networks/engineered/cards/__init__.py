"""`cards`: the champion's model. It reads each card in the hand, and values every move."""
