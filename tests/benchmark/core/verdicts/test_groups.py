"""Two different graphs, compared by module and by type."""

import numpy as np
import pytest

from benchmark.core.results.facts import ModelNode, OperatorFacts
from benchmark.core.verdicts.comparison import main_modules
from benchmark.core.verdicts.groups import Operator
from benchmark.core.verdicts.operators import FAMILY_ERROR, judge_operators
from tests.rig import noise


def graph(side, product_type, layers=3):
    """No operator has the name of one on the other side."""
    facts = {}
    for layer in range(layers):
        for module, op_type in (("attention", "Softmax"), ("mlp", product_type)):
            path = f"encoder/layer.{layer}/{module}"
            nodes = [ModelNode(name=f"/{path}/node", op_type=op_type)]
            facts[Operator(f"{side}{len(facts)}", op_type)] = OperatorFacts(
                nodes=nodes, module=path
            )
    return facts


def launches(random, facts, factor_of=lambda module: 1):
    means = np.array([100 * factor_of(known.module) for known in facts.values()])
    times = means * random.lognormal(0, 0.02, (10, len(means)))
    return [dict(zip(facts, launch, strict=True)) for launch in times.tolist()]


def test_a_change_is_found_in_its_module_and_its_type_though_no_operator_is_shared():
    random = np.random.default_rng(1)
    facts = graph("float", "Gemm"), graph("int8", "MatMulIntegerToFloat")
    control = launches(random, facts[0])
    treatment = launches(random, facts[1], lambda module: 0.5 if "mlp" in module else 1)
    found = judge_operators(control, treatment, facts=facts)

    layers, mlp = main_modules(found.changed_modules, 10)
    assert (layers.name, mlp.name) == ("encoder/layer.*", "encoder/layer.*/mlp")
    assert (mlp.control, mlp.added) == pytest.approx((300, -150), rel=0.03)
    assert layers.change == pytest.approx(-0.25, abs=0.02)
    assert "encoder/layer.2/mlp" in [change.name for change in found.changed_modules]
    (products,) = found.changed_types
    assert (products.name, products.op_type) == ("MatMul", "Gemm, MatMulIntegerToFloat")
    assert found.tested == 0
    assert found.unmatched[0].in_model == f"/{found.unmatched[0].module}/node"


def test_modules_are_not_compared_where_one_side_names_none():
    random = np.random.default_rng(1)
    known, unknown = graph("float", "Gemm"), graph("int8", "QGemm")
    control = launches(random, known)
    treatment = launches(random, unknown, lambda module: 2)
    found = judge_operators(control, treatment, facts=(known, {}))
    assert not found.changed_modules
    assert {change.name for change in found.changed_types} == {"MatMul", "Softmax"}


def test_all_the_sums_together_keep_the_error_rate():
    random = np.random.default_rng(2)
    facts = graph("float", "Gemm", layers=12), graph("int8", "QGemm", layers=12)
    trials = 200
    wrong = 0
    for _ in range(trials):
        sides = [launches(random, side) for side in facts]
        found = judge_operators(*sides, facts=facts)
        wrong += bool(found.changed_modules or found.changed_types)
    assert wrong <= noise.most_allowed(trials, FAMILY_ERROR)
