"""Sums operators by type and by module, so that two different graphs can be held side by side."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from benchmark.core import limits
from benchmark.core.results.facts import NOT_LED_BACK, OperatorFacts
from benchmark.core.results.modules import enclosing, folded, has_modules
from benchmark.core.results.operators import family


class Operator(NamedTuple):
    """An operator, or the total of a type or of a module."""

    name: str
    op_type: str = ""
    scope: Literal["operator", "op_type", "module"] = "operator"


Profile = Mapping[Operator, float]
# One side's operators, each with its facts if it has any.
Operators = Mapping[Operator, OperatorFacts | None]
# For each operator of one side, the totals that it counts towards.
Groups = dict[Operator, list[Operator]]


def group_operators(control: Operators, treatment: Operators) -> tuple[Groups, Groups]:
    """Both sides get the same totals. Where they have the same operators, they need none."""
    if control.keys() == treatment.keys() or not (control and treatment):
        return {}, {}
    families = _families([*control, *treatment])
    modules = _modules(control, treatment)
    return _groups(control, families, modules), _groups(treatment, families, modules)


def totals(profile: Profile, groups: Groups) -> dict[Operator, float]:
    sums: dict[Operator, float] = defaultdict(float)
    for operator, time in profile.items():
        for group in groups.get(operator, ()):
            sums[group] += time
    return dict(sums)


def _groups(
    operators: Operators, families: Mapping[str, Operator], modules: Mapping[str, list[Operator]]
) -> Groups:
    groups = {}
    for operator, facts in operators.items():
        groups[operator] = list(modules.get(_module(facts), ()))
        if operator.op_type:
            groups[operator].append(families[family(operator.op_type)])
    return groups


def _families(operators: Sequence[Operator]) -> dict[str, Operator]:
    """Each total's `op_type` lists the types in it, unless that would only repeat its name."""
    members = defaultdict(set)
    for operator in operators:
        members[family(operator.op_type)].add(operator.op_type)
    families = {}
    for name, op_types in members.items():
        listed = "" if op_types == {name} else ", ".join(sorted(op_types))
        families[name] = Operator(name, listed[: limits.NAME_LENGTH], "op_type")
    return families


def _modules(control: Operators, treatment: Operators) -> dict[str, list[Operator]]:
    """By module, its totals: those of its own block, and those of all repeated blocks together."""
    before = {_module(facts) for facts in control.values()}
    after = {_module(facts) for facts in treatment.values()}
    if not has_modules(before & after):
        # The two files name their modules differently, or one names none.
        return {}
    modules = before | after
    own = enclosing(modules)
    repeated = enclosing({folded(module) for module in modules})
    sums = {}
    for module in modules:
        of_block = [outer for outer in own[module] if folded(outer) != outer]
        names = repeated[folded(module)] + of_block
        sums[module] = [Operator(name, scope="module") for name in names]
    return sums


def _module(facts: OperatorFacts | None) -> str:
    return facts.module if facts else NOT_LED_BACK
