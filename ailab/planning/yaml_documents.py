"""YAML, with only JSON's types: `no` and `2024-01-01` stay text, and the CPU mask `010` is not the number 8."""

import re

import yaml
from pydantic import JsonValue

from ailab.planning.documents import last_of_each_key
from benchmark.core import limits
from benchmark.core.errors import UserError

_PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]{0,17})",
    # A number would lose the last zero of 17.10, and make 1e-05 of 0.00001. Fields that want a number still read these.
    "float": r"-?(?!0\.0000)(0|[1-9][0-9]{0,17})\.(0|[0-9]*[1-9])",
    "merge": r"<<",
}

_IN_CURLY_QUOTES = re.compile(
    "[\u201c\u201d\u201e][^\u201c\u201d]*[\u201c\u201d]|\u2018[^\u2018\u2019]*\u2019"
)

_CURES = {
    "```": "Remove the Markdown fence (```) around it.",
    ":\u00a0": "It holds no-break spaces, as text from a web page does. Replace them with plain ones.",
    "\n\u00a0": "It is indented with no-break spaces, as text from a web page is. Replace them with plain ones.",
    "\n\t": "Indent with spaces.",
    ":\t": "Put a space after a colon, not a tab.",
}
_USUAL_CURE = 'Check the indentation, and quote a value that begins with "{" or holds ": ".'


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {
        None: [
            (f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$"))
            for tag, pattern in _PLAIN_SCALARS.items()
        ]
    }


def read_yaml(text: str, notes: list[str]) -> JsonValue:
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _inspect(root, notes)
        document: JsonValue = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        cure = next((cure for sign, cure in _CURES.items() if sign in text), _USUAL_CURE)
        if error.problem == "but found another document":
            raise UserError(
                f"holds a second document{place}. Give each spec its own file."
            ) from None
        raise UserError(f"is not valid YAML{place}: {error.problem}. {cure}") from None
    except yaml.YAMLError as error:
        raise UserError(f"is not valid YAML: {str(error).splitlines()[0]}.") from None
    return document


def _inspect(root: yaml.Node, notes: list[str]) -> None:
    """Note repeated keys. Refuse what YAML reads otherwise than it was meant, and aliases that multiply too far."""
    pending, size = [root], 0
    while pending:
        node = pending.pop()
        size += 1 + len(node.value)
        if size > 2 * limits.SPEC_BYTES:
            raise UserError("has aliases that expand to more than a spec may hold.")
        if isinstance(node, yaml.MappingNode):
            last_of_each_key(notes, ((str(key.value), value) for key, value in node.value))
            if node.flow_style and len(node.value) == 1 and _is_absent(node.value[0][1]):
                line, name = node.start_mark.line + 1, node.value[0][0].value
                cure = "Put a space after the colon" if ":" in name else f'Write "{{{name}}}"'
                raise UserError(
                    f"has {{{name}}} at line {line}, which YAML reads as a key with no value. {cure}."
                )
            pending += [part for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif (
            isinstance(node, yaml.ScalarNode)
            and node.style is None
            and _IN_CURLY_QUOTES.fullmatch(node.value)
        ):
            line = node.start_mark.line + 1
            raise UserError(
                f"has curly quotes at line {line}, which YAML takes for text. Type straight ones."
            )


def _is_absent(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.value == "" and node.style is None
