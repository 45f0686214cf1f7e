"""Pairs the tests of two stored runs, like with like."""

import shlex
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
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
        names = [name for name in (self.lead.net_name, self.lead.identifier) if name]
        return cell_label(" ".join(dict.fromkeys(names)), self.lead.params)

    @cached_property
    def params(self) -> dict[str, str]:
        return {key: str(as_text(value)) for key, value in self.lead.params.items()}

    @cached_property
    def dimensions(self) -> set[str]:
        return shapes.dimension_names(self.lead.conditions)

    @cached_property
    def choices(self) -> dict[str, str]:
        """All by which a side's settings can name it."""
        choices = {MODEL: self.lead.net_name}
        for name, sizes in shapes.tensors(self.lead.conditions.get("inputs")).items():
            choices[name] = ",".join(sizes)
        return choices | self.params


@dataclass(frozen=True)
class SideSettings:
    """What the user says that each side was run with. These alone may differ between the sides."""

    control: Mapping[str, str] = field(default_factory=dict)
    treatment: Mapping[str, str] = field(default_factory=dict)

    @property
    def keys(self) -> set[str]:
        return {*self.control, *self.treatment}


@dataclass(frozen=True)
class Matching:
    # Each is a test of the control and its twin in the treatment.
    pairs: list[tuple[StoredTest, StoredTest]]
    unmatched: list[tuple[Side, StoredTest]]


def match_tests(
    control: Sequence[Result], treatment: Sequence[Result], settings: SideSettings
) -> Matching:
    """Each side is of one kind of device. Where each holds one test, their names need not agree."""
    before = _chosen(_tests(control), settings.control, "control")
    after = _chosen(_tests(treatment), settings.treatment, "treatment")
    if not (before and after):
        raise UserError("A run has no numbers to compare.")
    pairs = _pair_up(before, after, settings)
    if not pairs:
        raise _nothing_alike(before, after, settings)

    paired = set()
    for control_test, treatment_test in pairs:
        paired |= {id(control_test), id(treatment_test)}
    unmatched: list[tuple[Side, StoredTest]] = []
    unmatched += [("control", test) for test in before if id(test) not in paired]
    unmatched += [("treatment", test) for test in after if id(test) not in paired]
    return Matching(pairs, unmatched)


def _pair_up(
    before: list[StoredTest], after: list[StoredTest], settings: SideSettings
) -> list[tuple[StoredTest, StoredTest]]:
    by_name = _has_several_names(before) or _has_several_names(after)
    # A frozen model has no dimensions, so its shapes are held against the other side's instead.
    settings_and_dimensions = settings.keys
    for test in before + after:
        settings_and_dimensions |= test.dimensions

    exact = {}
    alike = defaultdict(list)
    for test in before:
        exact[_identity(test, by_name, settings.keys)] = test
        alike[_identity(test, by_name, settings_and_dimensions)].append(test)

    pairs = []
    for test in after:
        twin = exact.get(_identity(test, by_name, settings.keys))
        if not twin:
            candidates = alike[_identity(test, by_name, settings_and_dimensions)]
            twin = _with_same_shapes(test, candidates, settings)
        if twin:
            _require_related(twin, test, settings)
            shapes.require_same_shapes(twin.lead.conditions, test.lead.conditions, settings.keys)
            pairs.append((twin, test))
    return pairs


def _has_several_names(tests: list[StoredTest]) -> bool:
    return len({test.lead.key.test_name for test in tests}) > 1


def _identity(test: StoredTest, by_name: bool, ignored: set[str]) -> Hashable:
    """Equal for tests that differ in no parameter but the ignored ones."""
    params = frozenset((key, value) for key, value in test.params.items() if key not in ignored)
    if by_name:
        return test.lead.key.test_name, params
    return params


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
    """The tests that were run with these settings."""
    for key, value in settings.items():
        known = [test.choices[key] for test in tests if key in test.choices]
        if not known:
            names: set[str] = set()
            for test in tests:
                names.update(test.choices)
            hint = did_you_mean(key, names)
            raise UserError(f'The {side} has no parameter or input "{key}".{hint}')
        if value not in known:
            values = ", ".join(list(dict.fromkeys(known))[:10])
            raise UserError(f"The {side} was not run with {key}={value}. It has: {values}.")
        tests = [test for test in tests if test.choices.get(key) == value]
    return tests


def _with_same_shapes(
    test: StoredTest, others: list[StoredTest], settings: SideSettings
) -> StoredTest | None:
    conditions = test.lead.conditions
    for other in others:
        shared = (test.params.keys() & other.params.keys()) - settings.keys
        if any(test.params[key] != other.params[key] for key in shared):
            continue
        if "inputs" not in conditions or "inputs" not in other.lead.conditions:
            continue
        if shapes.have_same_shapes(other.lead.conditions, conditions, settings.keys):
            return other
    return None


def _require_related(control: StoredTest, treatment: StoredTest, settings: SideSettings) -> None:
    """Two files under different names are versions of one model if they take and give the same."""
    before = control.lead
    after = treatment.lead
    if before.net_name == after.net_name or MODEL in settings.keys:
        return
    old_file = Build.from_conditions(before.conditions).file("model")
    new_file = Build.from_conditions(after.conditions).file("model")
    if old_file and new_file and old_file.sha256 == new_file.sha256:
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
    old_inputs = shapes.tensors(control.get("inputs"))
    new_inputs = shapes.tensors(treatment.get("inputs"))
    if not old_inputs or old_inputs.keys() != new_inputs.keys():
        return False
    old_outputs = _last_axes(control)
    new_outputs = _last_axes(treatment)
    if not old_outputs or not new_outputs:
        # Not every tool reports its outputs.
        return True
    return old_outputs == new_outputs


def _last_axes(conditions: Mapping[str, Scalar]) -> dict[str, str]:
    outputs = shapes.tensors(conditions.get("outputs"))
    return {name: sizes[-1] for name, sizes in outputs.items()}


def _nothing_alike(
    before: list[StoredTest], after: list[StoredTest], settings: SideSettings
) -> UserError:
    """Names one test of each side, and the options that would compare those two."""
    treatment = after[0]
    namesakes = [test for test in before if test.lead.key.test_name == treatment.lead.key.test_name]
    control = (namesakes or before)[0]
    message = (
        "The runs measured nothing in common: "
        f"the control ran {_work(control)} and the treatment {_work(treatment)}."
    )
    of_control = _differences(control, treatment)
    of_treatment = _differences(treatment, control)
    if of_control or of_treatment:
        options = _options(
            {**settings.control, **of_control}, {**settings.treatment, **of_treatment}
        )
        message += f" If that difference is the question, add: {options}"
    return UserError(message)


def _differences(test: StoredTest, other: StoredTest) -> dict[str, str]:
    """The settings of a test that the other does not share."""
    own = {key: value for key, value in test.params.items() if other.params.get(key) != value}
    if test.lead.net_name != other.lead.net_name:
        own[MODEL] = test.lead.net_name
    return own


def _work(test: StoredTest) -> str:
    inputs = str(test.lead.conditions.get("inputs", ""))
    if inputs:
        return f"{test.label} on {inputs:.200}"
    return test.label


def _options(control: Mapping[str, str], treatment: Mapping[str, str]) -> str:
    words = []
    for option, settings in (("--control-set", control), ("--treatment-set", treatment)):
        for key, value in settings.items():
            words += [option, shlex.quote(f"{key}={value}")]
    return " ".join(words)
