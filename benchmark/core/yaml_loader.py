"""Reads YAML with only JSON's types.

So `no` and `2024-01-01` stay text, and the CPU mask `010` is not the number 8.
"""

import re
from collections.abc import Callable

import yaml
from pydantic import JsonValue

from benchmark.core import limits
from benchmark.core.errors import UserError

# Gets a key that a mapping already has, and the line on which it stands again.
OnRepeatedKey = Callable[[str, int], None]

_PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]{0,17})",
    # 17.10 and 0.00001 stay text, since a number would be written back as 17.1 and 1e-05.
    # Fields that want a number still read them.
    "float": r"-?(?!0\.0000)(0|[1-9][0-9]{0,17})\.(0|[0-9]*[1-9])",
    "merge": r"<<",
}

_IN_CURLY_QUOTES = re.compile(
    "[\u201c\u201d\u201e][^\u201c\u201d]*[\u201c\u201d]|\u2018[^\u2018\u2019]*\u2019"
)

# By what the text holds.
_CURES = {
    "```": "Remove the Markdown fence (```) around it.",
    ":\u00a0": (
        "It holds no-break spaces, as text from a web page does. Replace them with plain ones."
    ),
    "\n\u00a0": (
        "It is indented with no-break spaces, as text from a web page is. "
        "Replace them with plain ones."
    ),
    "\n\t": "Indent with spaces.",
    ":\t": "Put a space after a colon, not a tab.",
}
_USUAL_CURE = 'Check the indentation, and quote a value that begins with "{" or holds ": ".'


def load_yaml(text: str, on_repeated_key: OnRepeatedKey, *, all_text: bool = False) -> JsonValue:
    """With `all_text`, numbers, booleans and empty values stay text too.

    An error does not name the file: it reads as the rest of a sentence that begins with the name.
    """
    try:
        loader = _Loader(text, all_text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_nodes(root, on_repeated_key)
        document: JsonValue = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise UserError(_describe_syntax_error(error, text)) from None
    except yaml.YAMLError as error:
        first_line = str(error).splitlines()[0]
        raise UserError(f"is not valid YAML: {first_line}.") from None
    return document


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str, all_text: bool) -> None:
        super().__init__(text)
        resolvers = []
        for tag, pattern in _PLAIN_SCALARS.items():
            if tag == "merge" or not all_text:
                resolvers.append((f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$")))
        self.yaml_implicit_resolvers = {None: resolvers}


def _describe_syntax_error(error: yaml.MarkedYAMLError, text: str) -> str:
    place = ""
    mark = error.problem_mark or error.context_mark
    if mark:
        place = f" at line {mark.line + 1}, column {mark.column + 1}"
    if error.problem == "but found another document":
        return f"holds a second document{place}. Give each its own file."
    return f"is not valid YAML{place}: {error.problem}. {_cure(text)}"


def _cure(text: str) -> str:
    for sign, cure in _CURES.items():
        if sign in text:
            return cure
    return _USUAL_CURE


def _check_nodes(root: yaml.Node, on_repeated_key: OnRepeatedKey) -> None:
    """Refuse what YAML reads otherwise than it was meant, and aliases that multiply too far."""
    pending = [root]
    size = 0
    while pending:
        node = pending.pop()
        size += 1 + len(node.value)
        if size > 2 * limits.SPEC_BYTES:
            raise UserError("has aliases that expand to more than such a file may hold.")
        if isinstance(node, yaml.MappingNode):
            _report_repeated_keys(node, on_repeated_key)
            _refuse_bare_placeholder(node)
            for key, value in node.value:
                pending += [key, value]
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.ScalarNode):
            _refuse_curly_quotes(node)


def _report_repeated_keys(mapping: yaml.MappingNode, on_repeated_key: OnRepeatedKey) -> None:
    seen = set()
    for key, _ in mapping.value:
        name = str(key.value)
        if name in seen:
            on_repeated_key(name, key.start_mark.line + 1)
        seen.add(name)


def _refuse_bare_placeholder(mapping: yaml.MappingNode) -> None:
    """YAML reads `{name}` and `{name:value}` as a mapping of one key to nothing."""
    if not mapping.flow_style or len(mapping.value) != 1:
        return
    key, value = mapping.value[0]
    is_absent = isinstance(value, yaml.ScalarNode) and value.value == "" and value.style is None
    if not is_absent:
        return
    braced = f"{{{key.value}}}"
    cure = "Put a space after the colon" if ":" in key.value else f'Write "{braced}"'
    line = mapping.start_mark.line + 1
    raise UserError(
        f"has {braced} at line {line}, which YAML reads as a key with no value. {cure}."
    )


def _refuse_curly_quotes(scalar: yaml.ScalarNode) -> None:
    if scalar.style is None and _IN_CURLY_QUOTES.fullmatch(scalar.value):
        line = scalar.start_mark.line + 1
        raise UserError(
            f"has curly quotes at line {line}, which YAML takes for text. Type straight ones."
        )
