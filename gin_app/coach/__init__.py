"""The coach. It reads no saved file, and the tables only draw what is made here.

`prices` looks at one of the `situations` by search, and gives a `Verdict` on its moves, which
`reasons` puts into words, with one of the `ideas`. One verdict makes one of the `hints`. A `Study`
in `reviews` gathers the verdicts on a whole game, and `summaries` adds them up. `habits` adds up
many games, without search.
"""
