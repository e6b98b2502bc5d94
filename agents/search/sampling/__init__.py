"""Drawing a world: a hand that the belief model finds likely, and the game rebuilt around it."""
