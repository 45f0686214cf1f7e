"""Decides whether two builds differ, by pure functions.

A comparison's launches become `readings`. At each analysis that `stopping` calls for, `paired`
has them judged: `typical_and_mean` picks the numbers, `judge` gives the verdict, and `ranks` the
interval. `operators` then names the cause. The outcome is a `comparison`, which `wording` says.
"""
