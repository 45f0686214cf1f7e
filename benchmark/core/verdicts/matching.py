"""Pairs the tests of two stored runs, like with like."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from benchmark.core.errors import UserError, did_you_mean
from benchmark.core.fields import Scalar
from benchmark.core.results.keys import TestKey
from benchmark.core.results.result import Result, Side
from benchmark.core.spec.cell import cell_label
from benchmark.core.spec.node import as_text
from benchmark.core.verdicts import shapes
from benchmark.core.verdicts.builds import Build

# As a key of a side's settings, it chooses a model by name.
MODEL = "model"


@dataclass(frozen=True)
class StoredTest:
    """One test's results at one set of parameters."""

    results: list[Result]

    @property
    def lead(self) -> Result:
        return self.results[-1]

    @property
    def label(self) -> str:
        names = dict.fromkeys(filter(None, [self.lead.net_name, self.lead.identifier]))
        return cell_label(" ".join(names), self.lead.params)

    @cached_property
    def params(self) -> dict[str, str]:
        return {key: str(as_text(value)) for key, value in self.lead.params.items()}

    @cached_property
    def dimensions(self) -> set[str]:
        return shapes.dimension_names(self.lead.conditions)

    @cached_property
    def choices(self) -> dict[str, str]:
        """All by which a side's settings can name it."""
        inputs = shapes.tensors(self.lead.conditions.get("inputs"))
        sizes = {name: ",".join(sizes) for name, sizes in inputs.items()}
        return {MODEL: self.lead.net_name} | sizes | self.params


@dataclass(frozen=True)
class Asked:
    """What the user says that each side was run with. These alone may differ between the sides."""

    control: Mapping[str, str] = field(default_factory=dict)
    treatment: Mapping[str, str] = field(default_factory=dict)

    @property
    def keys(self) -> set[str]:
        return {*self.control, *self.treatment}


@dataclass(frozen=True)
class Matching:
    pairs: list[tuple[StoredTest, StoredTest]]
    unmatched: list[tuple[Side, StoredTest]]


def match_tests(control: Sequence[Result], treatment: Sequence[Result], asked: Asked) -> Matching:
    """Each side is of one kind of device. Where each holds one test, their names need not agree."""
    before = _chosen(_tests(control), asked.control, "control")
    after = _chosen(_tests(treatment), asked.treatment, "treatment")
    if not (before and after):
        raise UserError("A run has no numbers to compare.")
    by_name = any(len({test.lead.key.test_name for test in side}) > 1 for side in (before, after))
    # A frozen model has no dimensions, so its shapes are held against the other side's instead.
    free = asked.keys.union(*(test.dimensions for test in before + after))

    def identity(test: StoredTest, ignored: set[str]) -> tuple[object, ...]:
        name = test.lead.key.test_name if by_name else ()
        return name, *sorted(item for item in test.params.items() if item[0] not in ignored)

    exact = {identity(test, asked.keys): test for test in before}
    alike: dict[tuple[object, ...], list[StoredTest]] = {}
    for test in before:
        alike.setdefault(identity(test, free), []).append(test)
    pairs = []
    for test in after:
        twin = exact.get(identity(test, asked.keys))
        twin = twin or _with_same_shapes(test, alike.get(identity(test, free), []), asked)
        if twin:
            _require_related(twin, test, asked)
            shapes.require_same_shapes(twin.lead.conditions, test.lead.conditions, asked.keys)
            pairs.append((twin, test))
    if not pairs:
        raise _nothing_alike(before, after, asked)

    paired = {id(test) for pair in pairs for test in pair}
    sides: dict[Side, list[StoredTest]] = {"control": before, "treatment": after}
    unmatched = [(side, test) for side in sides for test in sides[side] if id(test) not in paired]
    return Matching(pairs, unmatched)


def _tests(results: Sequence[Result]) -> list[StoredTest]:
    groups: dict[TestKey, list[Result]] = {}
    for result in results:
        if result.typical is not None:
            groups.setdefault(result.key.test, []).append(result)
    return [StoredTest(_of_newest_job(group)) for group in groups.values()]


def _of_newest_job(results: list[Result]) -> list[Result]:
    """An identifier gets a second job for a test only with another build, which must not pool."""
    newest = max(result.job or 0 for result in results)
    return [result for result in results if (result.job or 0) == newest]


def _chosen(tests: list[StoredTest], settings: Mapping[str, str], side: Side) -> list[StoredTest]:
    for key, value in settings.items():
        if not (known := [test.choices[key] for test in tests if key in test.choices]):
            hint = did_you_mean(key, {name for test in tests for name in test.choices})
            raise UserError(f'The {side} has no parameter or input "{key}".{hint}')
        if value not in known:
            values = ", ".join(list(dict.fromkeys(known))[:10])
            raise UserError(f"The {side} was not run with {key}={value}. It has: {values}.")
        tests = [test for test in tests if test.choices.get(key) == value]
    return tests


def _with_same_shapes(
    test: StoredTest, others: list[StoredTest], asked: Asked
) -> StoredTest | None:
    conditions = test.lead.conditions
    for other in others:
        shared = test.params.keys() & other.params.keys() - asked.keys
        if any(test.params[key] != other.params[key] for key in shared):
            continue
        both_known = "inputs" in conditions and "inputs" in other.lead.conditions
        if both_known and shapes.have_same_shapes(other.lead.conditions, conditions, asked.keys):
            return other
    return None


def _require_related(control: StoredTest, treatment: StoredTest, asked: Asked) -> None:
    """Two files under different names are versions of one model if they take and give the same."""
    before, after = control.lead, treatment.lead
    if before.net_name == after.net_name or MODEL in asked.keys:
        return
    files = [Build.from_conditions(result.conditions).file("model") for result in (before, after)]
    if files[0] and files[1] and files[0].sha256 == files[1].sha256:
        return
    if _have_same_tensors(before.conditions, after.conditions):
        return
    options = _options({MODEL: before.net_name}, {MODEL: after.net_name})
    raise UserError(
        f'The control is the model "{before.net_name}" and the treatment "{after.net_name}", which '
        f"nothing shows to be versions of one. If that difference is the question, add: {options}"
    )


def _have_same_tensors(control: Mapping[str, Scalar], treatment: Mapping[str, Scalar]) -> bool:
    """Whether their inputs have the same names, and their outputs the same names and last axes."""
    inputs = [set(shapes.tensors(side.get("inputs"))) for side in (control, treatment)]
    if not inputs[0] or inputs[0] != inputs[1]:
        return False
    outputs = []
    for side in (control, treatment):
        given = shapes.tensors(side.get("outputs"))
        outputs.append({name: sizes[-1] for name, sizes in given.items()})
    return not all(outputs) or outputs[0] == outputs[1]


def _nothing_alike(before: list[StoredTest], after: list[StoredTest], asked: Asked) -> UserError:
    treatment = after[0]
    namesakes = [test for test in before if test.lead.key.test_name == treatment.lead.key.test_name]
    control = (namesakes or before)[0]
    own = [
        {key: value for key, value in test.params.items() if other.params.get(key) != value}
        for test, other in ((control, treatment), (treatment, control))
    ]
    if control.lead.net_name != treatment.lead.net_name:
        own = [own[0] | {MODEL: control.lead.net_name}, own[1] | {MODEL: treatment.lead.net_name}]
    fault = f"the control ran {_work(control)} and the treatment {_work(treatment)}"
    options = _options({**asked.control, **own[0]}, {**asked.treatment, **own[1]})
    cure = f" If that difference is the question, add: {options}" if any(own) else ""
    return UserError(f"The runs measured nothing in common: {fault}.{cure}")


def _work(test: StoredTest) -> str:
    inputs = str(test.lead.conditions.get("inputs", ""))
    return f"{test.label} on {inputs:.200}" if inputs else test.label


def _options(control: Mapping[str, str], treatment: Mapping[str, str]) -> str:
    words = []
    for option, settings in (("--control-set", control), ("--treatment-set", treatment)):
        words += [f"{option} {shlex.quote(f'{key}={value}')}" for key, value in settings.items()]
    return " ".join(words)
