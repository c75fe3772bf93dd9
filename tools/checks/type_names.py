"""Finds types that two files define under one name.

The linker then gives both the inline members of one, without a word, and the heap is corrupted.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

# clang-format indents all but what stands directly in a namespace.
NAMESPACE = re.compile(r"namespace ([\w:]*) ?\{$")
TYPE = re.compile(r"(?:class|struct|enum class|enum) (\w+)(?: final)?(?: : [^;{]*)?(?: ?\{.*)?$")


def defined_types(text: str) -> Iterator[str]:
    """The full names of those that other files can see."""
    namespaces: list[str] = []
    for line in text.splitlines():
        if opened := NAMESPACE.match(line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := TYPE.match(line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def clashes(texts: Mapping[str, str]) -> list[str]:
    """`texts` holds each file under its path."""
    homes = defaultdict(list)
    for path, text in texts.items():
        for name in defined_types(text):
            homes[name].append(path)
    return [
        f"{name} is defined in {' and '.join(paths)}"
        for name, paths in homes.items()
        if len(paths) > 1
    ]
