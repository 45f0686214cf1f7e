# A program that waits for its turn in a comparison. take_turns.c is the same in C.
model:
  name: square_roots
program: take_turns.py
tests:
  - command: "{program} {terms}"
    terms: 20000
    take_turns: true
