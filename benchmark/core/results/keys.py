"""The identity of a measured thing, by which results are grouped, matched and filed in series."""

import hashlib
import json
from typing import NamedTuple


class TestKey(NamedTuple):
    """One test of one model, with one set of params."""

    identifier: str
    net_name: str
    params: str


class QuantityKey(NamedTuple):
    """One metric of the whole model, of an operator or of an operator type, in any test."""

    scope: str
    type: str
    op_type: str
    metric: str


class SubjectKey(NamedTuple):
    """Equal for measurements of the same thing, whatever their unit and direction.

    A stored series is found by a digest of these fields in this order, so they must not change.
    """

    identifier: str
    net_name: str
    # As JSON with sorted keys, or empty if there are none.
    params: str
    scope: str
    type: str
    op_type: str
    metric: str

    @property
    def test(self) -> TestKey:
        return TestKey(self.identifier, self.net_name, self.params)

    @property
    def test_name(self) -> tuple[str, str]:
        """The test's identifier and its model's name, which all cells of a matrix share."""
        return self.identifier, self.net_name

    @property
    def quantity(self) -> QuantityKey:
        return QuantityKey(self.scope, self.type, self.op_type, self.metric)


def branch_key(branch: str) -> int:
    """Stored with each batch and result, so it must not change. It is 0 for no branch."""
    if not branch:
        return 0
    return _short_key(branch)


def work_key(framework: str, group: str, device: str, test: TestKey) -> int:
    """Of one test on one kind of device. Stored with each series, so it must not change."""
    return _short_key(json.dumps([framework, group, device, *test]))


def _short_key(text: str) -> int:
    """A hash that fits a database's integer."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)
