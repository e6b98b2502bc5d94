"""All of the coaching. The tables only draw what is made here.

A judge (`search`, or an adviser from `judges`) looks at a `Situation` and gives a `Verdict`, which
`reasons` puts into words. A hint is one verdict, and a `Study` gathers a game's for its reviews.
The `Tutor` keeps a person's studies, and `practice` deals their mistakes again.
"""
