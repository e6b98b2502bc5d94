"""The rules, written once as Numba kernels. Read `cards`, `melds`, `engine` and then `sight`.

These words mean the same throughout the source:

- A *kernel* is a function that Numba compiles. It allocates nothing: the caller passes the arrays.
- A *game* is one NumPy record with the whole state, and a *table* is its index in a batch.
- A *seat* is 0 or 1, and the *mover* is the seat whose decision it is.
- A *sight* is a record of what one seat may see. An observation and a `View` are made from it.
- A *key* is a random number from which others are derived, as in JAX.
"""
