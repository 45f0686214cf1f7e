"""Reads the labels of batches, and finds batches by their labels and notes."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Q

from benchmark import models
from benchmark.db.dialect import ids_listed


def labels_of(batches: Collection[int]) -> defaultdict[int, dict[str, str]]:
    rows = models.BatchLabel.objects.filter(batch__in=ids_listed(batches))
    labels: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for batch, key, value in sorted(rows.values_list("batch", "key", "value")):
        labels[batch][key] = value
    return labels


def has_label(**lookups: object) -> Q:
    """A condition on batches. The lookups are of a label's `key` and `value`."""
    return Q(pk__in=models.BatchLabel.objects.filter(**lookups).values("batch"))


def mentioning(word: str) -> list[Q]:
    """Conditions that some batches meet: a label is the word, or a note holds it."""
    key, _, value = word.partition("=")
    # The exclusion is the condition of the index that holds the few batches with a note.
    noted = models.Batch.objects.exclude(note="").filter(note__icontains=word)
    ways = [has_label(value=word), Q(pk__in=noted.values("pk"))]
    if value:
        ways.append(has_label(key=key, value=value))
    return [way for way in ways if models.Batch.objects.filter(way).exists()]
