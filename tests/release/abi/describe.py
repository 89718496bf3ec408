"""Prints the functions of an oclshim.h, or a C file that compiles only with a compatible header.

Usage: describe.py functions|assertions HEADER
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(header: Path, expressions: list[str]) -> list[str]:
    """The value that the C compiler gives each expression."""
    calls = "".join(f'printf("%lld\\n", (long long)({expression}));' for expression in expressions)
    with tempfile.TemporaryDirectory() as folder:
        source = f"#include <stdio.h>\nint main(void) {{ {calls} }}"
        command = ["cc", "-include", str(header), "-x", "c", "-", "-o", f"{folder}/measure"]
        subprocess.run(command, input=source, text=True, check=True)
        return subprocess.check_output([f"{folder}/measure"], text=True).split()


def assert_all(header: Path, facts: list[tuple[str, str]]) -> list[str]:
    values = measure(header, [expression for expression, _ in facts])
    return [
        f"HOLDS({expression} {relation} {value});" for (expression, relation), value in zip(facts, values)
    ]


def prototypes(code: str) -> list[str]:
    found = re.findall(r"^(?!typedef)\w[\w *]*\boclshim_\w+\([^;]*;", code, re.MULTILINE)
    return [" ".join(prototype.split()) for prototype in found]


def assertions(header: Path, code: str) -> list[str]:
    # The version and the limits may rise, and a struct that starts with its size may grow.
    names = re.findall(r"^#define (OCLSHIM_\w+) +\S", code, re.MULTILINE)
    constants = [(name, ">=" if re.match("OCLSHIM_(VERSION$|MAX_)", name) else "==") for name in names]
    layout: list[tuple[str, str]] = []
    types: list[str] = []
    for body, struct in re.findall(r"typedef struct \{(.*?)\} (\w+);", code, re.DOTALL):
        fields = re.findall(r"(\w[\w *]*?) ?(\w+);", body)
        layout += [
            (f"sizeof({struct})", ">=" if fields[0][1] == "size" else "=="),
            (f"_Alignof({struct})", "=="),
        ]
        layout += [(f"offsetof({struct}, {field})", "==") for _, field in fields]
        types += [f"HOLDS(_Generic((({struct} *)0)->{field}, {kind}: 1));" for kind, field in fields]
    typedefs = [
        " ".join(typedef.split()) for typedef in re.findall(r"^typedef (?!struct)[^;]*;", code, re.MULTILINE)
    ]
    functions = prototypes(code)
    return [
        "#include <oclshim.h>",
        "#define HOLDS(fact) _Static_assert(fact, #fact)",
        *assert_all(header, constants),
        "#if UINTPTR_MAX == UINT64_MAX",
        *assert_all(header, layout),
        "#endif",
        *types,
        *(f"HOLDS(sizeof &{name_of(function)});" for function in functions),
        "/* C allows a second declaration only if it has the same type. */",
        *typedefs,
        *functions,
    ]


def name_of(prototype: str) -> str:
    return re.findall(r"(\w+)\(", prototype)[0]


def main(what: str, path: str) -> None:
    header = Path(path)
    code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
    print("\n".join(map(name_of, prototypes(code)) if what == "functions" else assertions(header, code)))


if __name__ == "__main__":
    main(*sys.argv[1:])
