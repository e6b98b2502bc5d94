"""The rules, compiled: cards, melds, the engine, a seat's sight and scoring."""
