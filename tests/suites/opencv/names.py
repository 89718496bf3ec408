"""Prints C++ that compiles only if oclshim::opencv has every public name of OpenCV's cv::ocl.

Each must be there qualified and unqualified. Each member of a class that we derive must take both
libraries' types, and give ours.
Usage: names.py COMPILER_FLAGS...
"""

import re
import sys
from collections.abc import Iterator

from signatures import Node, children, declarations, public_members

DERIVED = {"Context", "Kernel", "OpenCLExecutionContext", "Program", "ProgramSource"}
PREAMBLE = """#include <oclshim/opencv.hpp>
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wtautological-compare"
using namespace cv;
using namespace oclshim::opencv::unqualified;
using UserContext = Context::UserContext;
template <class Type> using Same = Type;"""


def unqualified(spelling: str) -> str:
    return re.sub(r"\b(cv::)?ocl::", "", spelling)


def argument_lists(function: Node) -> Iterator[list[str]]:
    """With and without the defaults; with OpenCV's types, and with ours."""
    parameters = children(function, "ParmVarDecl")
    for given in (
        parameters,
        [parameter for parameter in parameters if "init" not in parameter],
    ):
        theirs = [parameter["type"]["qualType"] for parameter in given]
        yield theirs
        yield [unqualified(spelling) for spelling in theirs]


def check_member(owner: str, member: Node) -> Iterator[str]:
    if member["kind"] == "CXXMethodDecl":
        result = unqualified(member["type"]["qualType"].split("(")[0])
        constness = "const" if re.search(r"\) const", member["type"]["qualType"]) else ""
        for types in argument_lists(member):
            values = ", ".join(f"std::declval<{spelling}>()" for spelling in types)
            call = f"std::declval<{constness} {owner} &>().{member['name']}({values})"
            yield f"static_assert(std::is_same_v<decltype({call}), {result}>);"
    elif member["kind"] == "CXXConstructorDecl":
        for types in argument_lists(member):
            yield f"static_assert(std::is_constructible_v<{', '.join([owner, *types])}>);"


def check(node: Node) -> Iterator[str]:
    kind, name = node["kind"], node["name"]
    ours, theirs = f"oclshim::opencv::{name}", f"cv::ocl::{name}"
    if kind == "FunctionDecl":
        pointer = f"Same<{node['type']['qualType']}> *"
        for spelling in (name, ours):
            yield f"static_assert(static_cast<{pointer}>({spelling}) == static_cast<{pointer}>({theirs}));"
    elif kind in ("CXXRecordDecl", "EnumDecl"):
        yield f"static_assert(std::is_same_v<{name}, {ours}>);"
        yield f"static_assert(std::is_same_v<{ours}, {theirs}> == {str(name not in DERIVED).lower()});"
        for constant in children(node, "EnumConstantDecl"):
            yield f"static_assert({constant['name']} == oclshim::opencv::{constant['name']});"
        if name in DERIVED and node.get("completeDefinition"):
            yield f"static_assert(std::is_convertible_v<{ours} &, {theirs} &>);"
            yield f"static_assert(std::is_convertible_v<{theirs}, {ours}>);"
            yield f"static_assert(std::is_nothrow_move_constructible_v<{ours}>);"
            yield f"static_assert(std::is_nothrow_move_assignable_v<{ours}>);"
            for member in public_members(node):
                yield from check_member(name, member)
    else:
        sys.exit(f"there is no check for the {kind} {name}")


def main() -> None:
    nodes = list(declarations(sys.argv[1:]))
    names = {node["name"] for node in nodes}
    if missing := DERIVED - names:
        sys.exit(f"OpenCV's header lacks {sorted(missing)}")
    lines = dict.fromkeys(line for node in nodes for line in check(node))
    print(PREAMBLE, *lines, sep="\n")
    print(
        f"{len(lines)} compile-time checks reach all {len(names)} names of cv::ocl",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
