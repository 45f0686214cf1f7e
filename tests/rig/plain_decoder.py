"""A tiny language model in plain numpy, against which its exports' generations are checked."""

import numpy as np

VOCABULARY, WIDTH, POSITIONS, LAYERS = 97, 16, 48, 2
PROMPT = [5, 90, 17, 33, 2, 61, 8]


def weights(seed=0):
    random = np.random.default_rng(seed)
    shapes = {"words": (VOCABULARY, WIDTH), "places": (POSITIONS, WIDTH)}
    shapes["head"] = (WIDTH, VOCABULARY)
    found = {name: random.normal(size=shape) for name, shape in shapes.items()}
    for layer in range(LAYERS):
        for kind in ("query", "key", "value"):
            found[f"{kind}_weights{layer}"] = random.normal(size=(WIDTH, WIDTH)) / 3
    return found


def plain_logits(tokens, seed=0):
    """Of the token that follows these. It reads them all again, with no cache."""
    known = weights(seed)
    hidden = known["words"][tokens] + known["places"][: len(tokens)]
    for layer in range(LAYERS):
        query, key, value = (
            hidden @ known[f"{kind}_weights{layer}"] for kind in ("query", "key", "value")
        )
        scores = np.where(np.tri(len(tokens)), query @ key.T / 16, -np.inf)
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        hidden = hidden + shares / shares.sum(axis=1, keepdims=True) @ value
    return hidden[-1] @ known["head"]


def plain_tokens(prompt, count, seed=0):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(plain_logits(tokens, seed).argmax()))
    return tokens[len(prompt) :]
