"""One hand of a record in the engine, whether or not all of its cards are known."""
