"""The facts of the operators that ONNX Runtime ran.

As a program, it reads an OnnxRun from one file of JSON and writes the facts to another.
"""

import resource
import sys
from contextlib import suppress
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.results.facts import ADDED, OperatorFacts, TensorType
from benchmark.graphs.explaining import onnx_types
from benchmark.graphs.explaining.costs import is_product
from benchmark.graphs.explaining.network import Network
from benchmark.graphs.explaining.onnx_run import FACTS_BY_NAME, OnnxRun, ProfiledOperator
from benchmark.graphs.explaining.origins import Origin, lead_back
from benchmark.graphs.graph import INPUT, Graph
from benchmark.graphs.readers.onnx import graph_of

# Inference follows the values of small tensors, and a model can make those as long as it likes.
_MOST_BYTES = 2 * 2**30


def explain(run: OnnxRun) -> dict[str, OperatorFacts]:
    """By the operators' names. Raises UserError if a graph cannot be read."""
    if not run.optimized:
        return _by_names_alone(run)

    optimized = _optimized_network(run, run.optimized)
    seen = {name: optimized.types[name] for name in optimized.types.keys() - optimized.weights}
    model = _model_network(run.model, seen)
    origins = lead_back(model.graph, optimized.graph)
    facts = {}
    for operator, origin in zip(optimized.graph.nodes, origins, strict=True):
        if operator.op_type != INPUT and operator.name in run.operators:
            found = _origin_facts(model, origin, operator.op_type)
            facts[operator.name] = optimized.with_tensors(found, operator)
    return facts


def _origin_facts(model: Network, origin: Origin, op_type: str) -> OperatorFacts:
    if origin.is_added:
        return OperatorFacts(module=ADDED, multiply_adds=0)
    if not origin.nodes:
        return OperatorFacts()
    multiply_adds = model.multiply_adds([] if origin.is_shared else origin.nodes)
    if not multiply_adds and is_product(op_type):
        # It holds a product, which is not among the nodes that were found for it.
        multiply_adds = None
    facts = model.origin_facts(origin.nodes, op_type)
    return facts.model_copy(update={"multiply_adds": multiply_adds})


def _optimized_network(run: OnnxRun, path: Path) -> Network:
    model = onnx_types.read_without_weights(path)
    graph = graph_of(model.graph)
    weights = onnx_types.weight_types(model)
    types = weights | run.inputs | _output_types(graph, run.operators)
    return Network(graph, types, weights.keys())


def _model_network(path: Path, seen: dict[str, TensorType]) -> Network:
    model = onnx_types.read_without_weights(path)
    return Network(
        graph_of(model.graph),
        types=onnx_types.infer_types(model, seen),
        weights=onnx_types.weight_types(model).keys(),
        custom_types=onnx_types.custom_types(model),
        scopes=onnx_types.recorded_scopes(model),
    )


def _output_types(graph: Graph, operators: dict[str, ProfiledOperator]) -> dict[str, TensorType]:
    types: dict[str, TensorType] = {}
    for node in graph.nodes:
        operator = operators.get(node.name)
        # The profile leaves out an output that is no tensor, and does not say which.
        if operator and node.op_type != INPUT and len(operator.outputs) == len(node.outputs):
            names = [tensor.name for tensor in node.outputs]
            types.update(zip(names, operator.outputs, strict=True))
    return types


def _by_names_alone(run: OnnxRun) -> dict[str, OperatorFacts]:
    """With no optimised graph, only an operator that has a node's name and type is led back."""
    model = _model_network(run.model, run.inputs)
    facts = {}
    for index, node in enumerate(model.graph.nodes):
        operator = run.operators.get(node.name)
        if operator and operator.op_type == node.op_type:
            found = _origin_facts(model, Origin([index]), node.op_type)
            facts[node.name] = model.with_tensors(found, node)
    return facts


def main() -> None:
    # A lower limit may hold already, and macOS takes none.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    run = OnnxRun.model_validate_json(Path(sys.argv[1]).read_bytes())
    try:
        facts = explain(run)
    except UserError as error:
        sys.exit(f"Its graph cannot be read: {error}.")
    Path(sys.argv[2]).write_bytes(FACTS_BY_NAME.dump_json(facts))


if __name__ == "__main__":
    main()
