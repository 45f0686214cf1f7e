"""Which delegates ran a TFLite graph. One that was created may have taken no part of it."""

import re

from benchmark.core.fields import Scalar

_CREATED = re.compile(r"Created TensorFlow Lite (?:delegate for )?(\w{1,40})")
_REPLACED = re.compile(r"Replacing [1-9].{0,60}? node\(s\) with delegate \(([^()]{1,80}+)\)")
_APPLIED = re.compile(r"applied (\w{1,40}) delegate", re.IGNORECASE)
_UNUSED = re.compile(r"Though (\w{1,40}) delegate|Failed to apply (\w{1,40}) delegate")
_DECORATION = re.compile(r"^TFLITE|[ _]?DELEGATE(?:V\d)?$")
# The runtime gives these up without naming the delegate, which is the one last created.
_GIVEN_UP = ("only supports static-sized tensors", "Failed to apply the default TensorFlow Lite")
_FLEX = "FLEX"


class Delegates:
    """One run's delegates, fed a line at a time. Each dict is a set that keeps its order."""

    def __init__(self) -> None:
        self._created: dict[str, None] = {}
        self._ran: dict[str, None] = {}
        self._declined: dict[str, None] = {}
        # The runtime's name for the delegate that has just taken nodes. The tool may rename it.
        self._replacing = ""

    def take(self, line: str) -> None:
        if created := _CREATED.search(line):
            self._created[_name(created[1])] = None
        elif replaced := _REPLACED.search(line):
            self._replacing = _name(replaced[1])
            self._ran[self._replacing] = None
        elif unused := _UNUSED.search(line):
            self._declined[_name(unused[1] or unused[2])] = None
        elif applied := _APPLIED.search(line):
            if self._replacing != _FLEX:
                self._ran.pop(self._replacing, None)
            self._replacing = ""
            self._ran[_name(applied[1])] = None
        elif "Restored original execution plan" in line:
            self._declined |= self._ran or self._created
            self._ran = {}
        elif any(words in line for words in _GIVEN_UP):
            self._declined[next(reversed(self._created), "DEFAULT")] = None

    def declined(self) -> list[str]:
        return [name for name in self._declined if name not in self._ran]

    def settings(self) -> dict[str, Scalar]:
        # Most builds do not log the nodes that a default delegate takes, only that it was created.
        ran = list(self._ran) or [name for name in self._created if name not in self._declined]
        declined = self.declined()
        if declined and not ran:
            return {"delegate": "declined"}
        return {"delegate": "+".join(ran), "declined_delegate": "+".join(declined)}


def _name(printed: str) -> str:
    """`TfLiteXNNPackDelegate` is `XNNPACK`. The delegate "for select TF ops" is Flex."""
    if printed == "select":
        return _FLEX
    return _DECORATION.sub("", printed.upper())
