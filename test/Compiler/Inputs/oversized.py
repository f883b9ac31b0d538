"""Writes a file past each of the parser's limits into the folder named on the command line."""

import sys
from pathlib import Path

MANY = 200_000


def with_attribute(value):
    return f"module attributes {{test.a = {value}}} {{}}"


def aliases(count, pattern):
    return "#a0 = 1\n" + "".join(f"#a{i + 1} = {pattern.format(i)}\n" for i in range(count))


CASES = {
    "REGIONS": "module {\n" * MANY,
    "ARRAYS": with_attribute("[" * MANY),
    "TYPES": with_attribute("tuple<" * MANY),
    "CHAIN": aliases(1000, "[#a{0}]"),
    "DOUBLING": aliases(60, "[#a{0}, #a{0}]"),
    "SUM": with_attribute(f"affine_map<(d0) -> (d0{' + d0' * MANY})>"),
    "NEGATION": with_attribute(f"affine_map<(d0) -> ({'-' * MANY}d0)>"),
    "DIGITS": with_attribute("9" * MANY),
    "VALUES": "".join(f"%{i} = arith.constant 0 : i8\n" for i in range(MANY)),
    "ALLOWED": f"// {'(' * MANY}\n" + with_attribute(f'{"[" * 511}"{"[" * MANY}"{"]" * 511}'),
}

for name, text in CASES.items():
    Path(sys.argv[1], f"{name}.mlir").write_text(text)
