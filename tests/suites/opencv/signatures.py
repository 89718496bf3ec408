"""Prints C++ that compiles only if oclshim::ocl has every public member of OpenCV's classes.

The members come from clang's reading of OpenCV's own header, so none can be forgotten.
Usage: signatures.py COMPILER_FLAGS...
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]

CLASSES = {"Context", "Device", "Platform", "PlatformInfo", "Program", "ProgramSource"}
FUNCTIONS = {
    *(
        "attachContext",
        "getOpenCLErrorString",
        "getPlatfomsInfo",
        "setUseOpenCL",
        "useOpenCL",
    ),
    *("haveAmdBlas", "haveAmdFft", "haveOpenCL", "haveSVM"),
    *("convertTypeStr", "memopTypeToStr", "typeToStr", "vecopTypeToStr"),
}
# An opaque pointer that OpenCV leaves public for its own modules; getImpl gives the same.
LEFT_OUT = {("Context", "p")}


def declarations(flags: list[str]) -> Iterator[Node]:
    dump = ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=cv::ocl::"]
    command = [
        "clang++-15",
        "-std=c++17",
        "-fsyntax-only",
        *dump,
        *flags,
        "-x",
        "c++",
        "-",
    ]
    text = subprocess.check_output(command, input="#include <opencv2/core/ocl.hpp>", text=True)
    return (json.loads(document) for document in re.split(r"^(?=\{)", text, flags=re.MULTILINE) if document)


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def our_type(node: Node) -> str:
    """Inside oclshim::ocl, an unqualified name is ours."""
    return re.sub(r"\b(cv::)?ocl::|\bcv::", "", node["type"]["qualType"])


def arguments(function: Node, with_defaults: bool) -> list[str]:
    parameters = children(function, "ParmVarDecl")
    return [our_type(parameter) for parameter in parameters if with_defaults or "init" not in parameter]


def check_function(scope: str, function: Node, suffix: str = "") -> Iterator[str]:
    name = f"{scope}::{function['name']}{suffix}"
    is_member = function["kind"] == "CXXMethodDecl" and function.get("storageClass") != "static"
    pointer = f"Same<{our_type(function)}> {scope + '::' if is_member else ''}*"
    # OpenCV 5 dropped its argument, which ours keeps as a default.
    lost_argument = name == "Context::getDefault" and not arguments(function, with_defaults=True)
    if not lost_argument:
        yield f"static_assert(sizeof(static_cast<{pointer}>(&{name})));"
    required = arguments(function, with_defaults=False)
    if lost_argument or required != arguments(function, with_defaults=True):
        values = ", ".join(f"std::declval<{argument}>()" for argument in required)
        yield f"static_assert(sizeof({name}({values})));"


def check_constructor(owner: str, constructor: Node) -> Iterator[str]:
    types = ", ".join([owner, *arguments(constructor, with_defaults=True)])
    nothrow = "nothrow_" if our_type(constructor).endswith("noexcept") else ""
    yield f"static_assert(std::is_{nothrow}constructible_v<{types}>);"
    parameters = children(constructor, "ParmVarDecl")
    if len(parameters) == 1:
        ours, theirs = our_type(parameters[0]), parameters[0]["type"]["qualType"]
        yield (
            f"static_assert(std::is_convertible_v<{ours}, {owner}> == "
            f"std::is_convertible_v<{theirs}, cv::ocl::{owner}>);"
        )


def check_member(owner: str, member: Node) -> Iterator[str]:
    kind, name = member["kind"], member.get("name")
    if kind == "CXXMethodDecl":
        yield from check_function(owner, member)
    elif kind == "FunctionTemplateDecl":
        yield from check_function(owner, children(member, "CXXMethodDecl")[0], "<T>")
    elif kind == "CXXConstructorDecl":
        yield from check_constructor(owner, member)
    elif kind == "CXXDestructorDecl":
        yield f"static_assert(std::is_nothrow_destructible_v<{owner}>);"
    elif kind == "EnumDecl":
        for constant in children(member, "EnumConstantDecl"):
            path = f"{owner}::{constant['name']}"
            yield f"static_assert(int64_t({path}) == int64_t(cv::ocl::{path}));"
    elif kind == "TypedefDecl":
        yield f"static_assert(std::is_same_v<{owner}::{name}, cv::ocl::{owner}::{name}>);"
    elif kind == "CXXRecordDecl":
        yield f"static_assert(std::is_class_v<{owner}::{name}>);"
        if member.get("completeDefinition"):
            yield f"static_assert(std::has_virtual_destructor_v<{owner}::{name}>);"
    elif (owner, name) not in LEFT_OUT:
        sys.exit(f"there is no check for the {kind} {owner}::{name}")


def public_members(record: Node) -> Iterator[Node]:
    access = "private"
    for member in record["inner"]:
        if member["kind"] == "AccessSpecDecl":
            access = member["access"]
        elif access == "public" and not member.get("isImplicit") and member["kind"] != "FriendDecl":
            yield member


def main() -> None:
    checks: dict[str, list[str]] = {}
    for node in declarations(sys.argv[1:]):
        name = node.get("name")
        if name in CLASSES and node.get("completeDefinition"):
            checks[name] = [line for member in public_members(node) for line in check_member(name, member)]
        elif name in FUNCTIONS:
            checks.setdefault(name, []).extend(check_function("ocl", node))
    if missing := (CLASSES | FUNCTIONS) - checks.keys():
        sys.exit(f"OpenCV's header lacks {sorted(missing)}")
    lines = [line for group in checks.values() for line in group]
    print("#include <opencv2/core/ocl.hpp>\n#include <oclshim/ocl.hpp>\nnamespace oclshim::ocl {")
    print("template <class Type> using Same = Type;\nusing UserContext = Context::UserContext;")
    print("struct T : UserContext {};", *lines, "}", sep="\n")
    print(
        f"{len(lines)} compile-time checks match OpenCV's public members",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
