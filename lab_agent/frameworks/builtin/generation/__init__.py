"""Makes a run of a language model a generation: a prompt, and then one token at a time.

`choice.py` decides whether a test generates, and `lengths.py` how many tokens. `workload.py` gives
the program on the device what it needs, and `results.py` makes metrics of its steps' times.
"""
