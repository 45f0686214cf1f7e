"""Lets two users give their submissions the same name.

An identifier stands for one submission in the whole lab, so that a Result URL means the same to
everyone. The first to use `nightly` keeps that, and Bob's later one gets `bob/nightly`. To Bob
himself, `nightly` means his own, and Alice's is `alice/nightly`.
"""

from collections.abc import Collection, Iterator
from itertools import count

from django.db.models import F, Q

from benchmark.core import limits
from benchmark.models import Batch, Submission


def claim(name: str, user: str) -> Submission:
    """The user's submission of this name, which is made if need be. It needs a transaction."""
    submissions = Submission.objects.select_for_update()
    own = submissions.filter(Q(name=name) | Q(user_identifier=name), user=user).first()
    if own:
        return own
    for identifier in _candidates(name, user):
        if _has_results_of_another(identifier, user) or _spells_anothers(identifier, user):
            continue
        submission, _ = submissions.get_or_create(
            user_identifier=identifier, defaults={"user": user, "name": name}
        )
        if submission.user == user and submission.name == name:
            return submission
    raise AssertionError("There is no end to the candidates.")


def _candidates(name: str, user: str) -> Iterator[str]:
    yield name
    qualified = f"{user}/{name}"
    yield qualified[: limits.LABEL_LENGTH]
    for number in count(2):
        suffix = f"-{number}"
        yield qualified[: limits.LABEL_LENGTH - len(suffix)] + suffix


def _has_results_of_another(identifier: str, user: str) -> bool:
    """Results may have been stored under an identifier that no submission holds."""
    batches = Batch.objects.filter(user_identifier=identifier).order_by("pk")
    return batches.values_list("user", flat=True).first() not in (None, user)


def _spells_anothers(identifier: str, user: str) -> bool:
    """A branch's name, such as `ci/nightly`, may be how another user's submission is reached."""
    owner, _, name = identifier.partition("/")
    if not name or owner == user:
        return False
    return Submission.objects.filter(user=owner, name=name).exists()


def meant_by(user: str, name: str) -> str:
    """The identifier that a name stands for when this user gives it."""
    identifiers = Submission.objects.values_list("user_identifier", flat=True)
    own = identifiers.filter(user=user, name=name).first()
    if own:
        return own
    owner, slash, owners_name = name.partition("/")
    if not slash or _is_in_use(name):
        return name
    return identifiers.filter(user=owner, name=owners_name).first() or name


def _is_in_use(identifier: str) -> bool:
    if Submission.objects.filter(user_identifier=identifier).exists():
        return True
    return Batch.objects.filter(user_identifier=identifier).exists()


def as_known_to(user: str, submissions: Collection[Submission]) -> dict[int, str]:
    """By each submission's id, the name that `meant_by` takes back to it."""
    renamed = Submission.objects.filter(user=user).exclude(name=F("user_identifier"))
    of_others = {
        submission.user_identifier for submission in submissions if submission.user != user
    }
    shadowed = set(renamed.filter(name__in=of_others).values_list("name", flat=True))
    names = {}
    for submission in submissions:
        if submission.user == user:
            names[submission.pk] = submission.name
        elif submission.user_identifier in shadowed:
            names[submission.pk] = f"{submission.user}/{submission.name}"
        else:
            names[submission.pk] = submission.user_identifier
    return names
