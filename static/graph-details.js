// What the panel beside a graph says of a node, and the words by which the node is found.

import { html } from "./elements.js";

export function describe(node, nodes) {
  const list = html("dl");
  const add = (term, text) => text && list.append(html("dt", term), html("dd", text));
  add("Type", node.op_type);
  if (node.within !== null)
    add("Time", `Part of ${nodes[node.within].op_type} ${nodes[node.within].name}`);
  else if (!node.operators.length) add("Time", "Not timed");
  for (const operator of node.operators) {
    if (operator.name !== node.name || node.operators.length > 1) add("Timed as", operator.name);
    if (operator.op_type && operator.op_type !== node.op_type) add("Ran as", operator.op_type);
    add(
      "Time",
      operator.share ? `${operator.time}, ${operator.share} of the total` : operator.time,
    );
    add("Change", operator.added ? `${operator.change} (${operator.added})` : operator.change);
    for (const [term, text] of operator.details) add(term, text);
  }
  const included = nodes.filter((other) => other.within === node.index).length;
  if (included) add("Includes", `${included} more ${included > 1 ? "operators" : "operator"}`);
  for (const [term, tensors] of [
    ["Inputs", node.inputs],
    ["Outputs", node.outputs],
  ]) {
    if (tensors.length) list.append(html("dt", term));
    for (const tensor of tensors)
      list.append(html("dd", tensor.name, " ", html("small", tensor.shape)));
  }
  return [html("h3", node.name || node.op_type), list];
}

// What Find searches. The details name the user's nodes that were fused into an operator.
export function wordsOf(node) {
  const words = [node.name, node.op_type];
  for (const operator of node.operators)
    words.push(operator.name, ...operator.details.map(([, text]) => text));
  return words.join("\n").toLowerCase();
}
