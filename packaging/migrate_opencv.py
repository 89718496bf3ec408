#!/usr/bin/env python3
"""Edits C++ files in place, so that they build their OpenCL programs through <oclshim/opencv.hpp>.

It renames the five classes of cv::ocl that oclshim replaces, changes `using namespace cv::ocl`, and adds
the include. Comments, strings, encodings, line endings and a project's own `ocl` namespace stay as they
are. It exits with 1 if a file cannot be edited, or has a name that you must check.
"""

from __future__ import annotations

import argparse
import bisect
import codecs
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

HEADER = "oclshim/opencv.hpp"
SUFFIXES = {".cc", ".cpp", ".cxx", ".c++", ".cu", ".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".mm"}
CLASSES = r"(?:Context|Kernel|OpenCLExecutionContext|Program|ProgramSource)\b"
# `ocl` with all that qualifies it.
OCL = r"(?<!\w)(?P<path>(?:::\s*)?(?:\w+::\s*|cv\s+::\s*)*)ocl\b"

COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\r?\n|[^\n])* | /\*.*?\*/
    | \b(?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]*)\(.*?\)(?P=delimiter)"
    | (?P<number>\b\d(?:'?\w)*)
    | "(?:\\\r?\n|\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' """,
    re.DOTALL | re.VERBOSE,
)
DIRECTIVE_OR_BRACE = re.compile(r"^[ \t]*#[ \t]*(?P<directive>\w*)(?:\\\r?\n|[^\n])*\n?|[{};]", re.MULTILINE)
INCLUDED_NAME = re.compile(r'include\s*["<]([^">]+)[">]')
NAMESPACE_HEAD = re.compile(r"\bnamespace\s+([\w:\s]+?)\s*$")
QUALIFIED_FUNCTION = re.compile(r"(?<!\w)((?:\w+::)+)~?\w+\s*\(")
USING_NAMESPACE = re.compile(r"\busing\s+namespace\s+(?:::)?([\w:]+)\s*;")
USING_CV_OCL = re.compile(r"\b(?:using\s+|namespace\s+ocl\s*=\s*)(?:::)?cv::ocl\s*;")
CLASS_NAME = re.compile(rf"{OCL}\s*::\s*(?={CLASSES})")
USING_DIRECTIVE = re.compile(rf"\busing\s+namespace\s+(?P<name>{OCL})\s*;")
# An alias named `ocl` stays. Beside `using namespace cv`, a changed one would be ambiguous.
ALIAS = re.compile(rf"\bnamespace\s+(?!ocl\b)\w+\s*=\s*(?P<name>{OCL})\s*;")
GENERATED_SOURCE = re.compile(r"(?<![\w:])(?:ocl::)?(?=(?!ocl::)\w+::\w+_oclsrc\b)")
BARE_CLASS_NAME = re.compile(rf"(?<![\w:.>])(?<!class )(?<!struct ){CLASSES}(?=[\s(&*]+\w|\()")
INTEROP_CALL = re.compile(r"(?:[=(]|\breturn\b)\s*(?P<call>[\w:]*\binitializeContextFrom(?!Handle)\w+\s*\()")


@dataclass(frozen=True)
class Place:
    """What encloses the text from `start` to the next place."""

    start: int
    namespaces: tuple[str, ...] = ()
    # The branches of #if, each known by its offset.
    branches: tuple[int, ...] = ()
    depth: int = 0
    # The directive that ends at `start`, if one does.
    after: str | None = None


def starts_with(whole: tuple[object, ...], part: tuple[object, ...]) -> bool:
    return whole[: len(part)] == part


class Source:
    """A C++ file, read just far enough to know its scopes, its includes and its `ocl` namespaces."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = path.read_bytes()
        # Latin-1 keeps every byte of UTF-8 and of the other encodings that extend ASCII.
        marks = {
            codecs.BOM_UTF8: "latin-1",
            codecs.BOM_UTF16_LE: "utf-16-le",
            codecs.BOM_UTF16_BE: "utf-16-be",
        }
        self.mark = next(filter(data.startswith, marks), b"")
        self.encoding = marks.get(self.mark, "latin-1")
        self.text = data[len(self.mark) :].decode(self.encoding)
        # The same length as the text, with comments and literals blanked out.
        self.code = COMMENT_OR_LITERAL.sub(
            lambda match: match["number"] or " " * len(match[0]), re.sub("\r(?!\n)", "\n", self.text)
        )
        self.includes: list[str] = []
        # The namespaces that hold a namespace `ocl`.
        self.ocl_parents: set[tuple[str, ...]] = set()
        self.directives: list[range] = []
        self.places = list(self.read_places())
        self.starts = [place.start for place in self.places]

    def read_places(self) -> Iterator[Place]:
        braces: list[tuple[str, ...]] = []
        # For each open #if: its current branch, and the braces that were open before it.
        conditions: list[tuple[int, list[tuple[str, ...]]]] = []
        start = 0
        yield Place(0)
        for match in DIRECTIVE_OR_BRACE.finditer(self.code):
            head, directive = self.code[start : match.start()], match["directive"]
            # `void app::Filter::run(ocl::Kernel k) {` looks names up in `app` too.
            function = QUALIFIED_FUNCTION.search(head) if match[0] == "{" and all(braces) else None
            if match[0] == "{":
                namespace = NAMESPACE_HEAD.search(head)
                names = tuple(re.findall(r"\w+", found[1])) if (found := namespace or function) else ()
                path = sum(braces, ()) + names
                if namespace and "ocl" in names:
                    self.ocl_parents.add(path[: path.index("ocl")])
                if function:
                    yield Place(
                        start + function.end(), path, tuple(at for at, _ in conditions), len(braces) + 1
                    )
                braces.append(names)
            elif match[0] == "}":
                braces = braces[:-1]
            elif directive is not None:
                self.directives.append(range(*match.span()))
                if directive.startswith("if"):
                    conditions.append((match.start(), list(braces)))
                elif directive.startswith("el") and conditions:
                    braces = list(conditions[-1][1])
                    conditions[-1] = (match.start(), conditions[-1][1])
                elif directive == "endif":
                    conditions = conditions[:-1]
                elif directive == "include":
                    self.includes += INCLUDED_NAME.findall(self.text, *match.span())[:1]
            start = match.end()
            yield Place(start, sum(braces, ()), tuple(at for at, _ in conditions), len(braces), directive)

    def place_of(self, offset: int) -> Place:
        return self.places[bisect.bisect_right(self.starts, offset) - 1]

    def is_in_directive(self, offset: int) -> bool:
        return any(offset in directive for directive in self.directives)

    def line_of(self, offset: int) -> int:
        return len(re.findall("\r\n|\r|\n", self.text[:offset])) + 1


class Project:
    """Finds the headers that a file includes."""

    def __init__(self, folders: list[Path]) -> None:
        self.folders = folders
        self.sources: dict[Path, Source] = {}

    def read(self, path: Path) -> Source:
        path = path.resolve()
        if path not in self.sources:
            self.sources[path] = Source(path)
        return self.sources[path]

    @cached_property
    def files_by_name(self) -> dict[str, set[Path]]:
        files: dict[str, set[Path]] = {}
        for path in (path for folder in self.folders for path in files_in(folder)):
            files.setdefault(path.name, set()).add(path)
        return files

    def with_headers(self, source: Source) -> list[Source]:
        found = [source]
        for includer in found:
            for name in includer.includes:
                relative = Path(
                    os.fsdecode(name.encode("latin-1")) if includer.encoding == "latin-1" else name
                )
                beside = includer.path.parent / relative
                parts = tuple(part for part in relative.parts if part != "..")[::-1]
                elsewhere = (
                    path
                    for path in self.files_by_name.get(relative.name, ())
                    if starts_with(path.parts[::-1], parts)
                )
                headers = map(self.read, [beside] if beside.is_file() else elsewhere)
                found += [header for header in headers if header not in found]
        return found


class Migration:
    """The edits to one file."""

    def __init__(self, source: Source, project: Project) -> None:
        self.source, self.project = source, project
        self.edits: list[tuple[int, int, str]] = []
        self.doubts: list[tuple[int, str]] = []
        self.rename()
        self.wrap_interop_calls()
        if HEADER not in source.includes:
            self.add_includes()

    @cached_property
    def visible(self) -> list[Source]:
        return self.project.with_headers(self.source)

    def means_opencv(self, match: re.Match[str]) -> bool:
        """Whether C++ would find cv::ocl for this `ocl`."""
        path = re.sub(r"\s", "", match["path"])
        if path not in ("", "::"):
            return path in ("cv::", "::cv::")
        scope = self.source.place_of(match.start("path")).namespaces if path == "" else ()
        used = {name for source in self.visible for name in USING_NAMESPACE.findall(source.code)}
        own = {parent for source in self.visible for parent in source.ocl_parents} - {("cv",)}
        if any(parent and starts_with(scope, parent) for parent in own):
            return False
        if starts_with(scope, ("cv",)):
            return True
        if () in own or any(
            f"::{'::'.join(parent)}".endswith(f"::{name}") for parent in own for name in used
        ):
            return False
        if "cv" in used or any(USING_CV_OCL.search(source.code) for source in self.visible):
            return True
        doubt = "this `ocl` was left alone; if it is OpenCV's, write `cv::ocl` and run again"
        self.doubts.append((match.start("path"), doubt))
        return False

    def rename(self) -> None:
        code = self.source.code
        for match in filter(self.means_opencv, CLASS_NAME.finditer(code)):
            start = match.start() + (2 if match["path"].startswith("::") else 0)
            self.edits.append((start, match.end(), "oclshim::opencv::"))
        for match in filter(self.means_opencv, ALIAS.finditer(code)):
            self.edits.append((*match.span("name"), "oclshim::opencv"))
        directives = list(filter(self.means_opencv, USING_DIRECTIVE.finditer(code)))
        self.edits += [(*match.span("name"), "oclshim::opencv::unqualified") for match in directives]
        if directives:
            # `unqualified` cannot list the namespaces that a module's build generates.
            self.edits += [(*match.span(), "cv::ocl::") for match in GENERATED_SOURCE.finditer(code)]
        for match in BARE_CLASS_NAME.finditer(code):
            if starts_with(self.source.place_of(match.start()).namespaces, ("cv", "ocl")):
                doubt = f"inside cv::ocl this is still OpenCV's; write `oclshim::opencv::{match[0]}`"
                self.doubts.append((match.start(), doubt))

    def wrap_interop_calls(self) -> None:
        """They return a reference to OpenCV's Context, which a reference to ours cannot bind to."""
        code = self.source.code
        for match in INTEROP_CALL.finditer(code):
            end, depth = match.end(), 1
            while depth and end < len(code):
                depth += {"(": 1, ")": -1}.get(code[end], 0)
                end += 1
            start = match.start("call")
            if not code.endswith("asContext(", 0, start):
                self.edits += [(start, start, "oclshim::opencv::asContext("), (end, end, ")")]

    def add_includes(self) -> None:
        """One is enough, unless the edits are in branches of #if that each have their own includes."""
        source = self.source
        offsets = sorted(start for start, _, _ in self.edits)
        # A macro needs the header only where it is used.
        uses = [offset for offset in offsets if not source.is_in_directive(offset)] or offsets[-1:]
        newline = found[0] if (found := re.search("\r\n|\r|\n", source.text)) else "\n"
        added: list[Place] = []
        for offset in uses:
            branches = source.place_of(offset).branches
            if not any(starts_with(branches, place.branches) for place in added):
                place = self.place_for_include(offset)
                added.append(place)
                self.edits.append((place.start, place.start, f"#include <{HEADER}>{newline}"))

    def place_for_include(self, offset: int) -> Place:
        """Below the file's own includes: a precompiled header must be first, and macros may configure OpenCV."""
        source = self.source
        branches = source.place_of(offset).branches
        above = [
            place for place in source.places if place.start <= offset and place.after and not place.depth
        ]
        usable = [place for place in above if starts_with(branches, place.branches)]
        includes = [place.start for place in above if place.after == "include"]
        below_includes = [place for place in usable if includes and place.start >= includes[-1]]
        if below_includes or usable:
            return below_includes[0] if below_includes else usable[-1]
        first_code = len(source.code) - len(source.code.lstrip())
        return Place(source.code.rfind("\n", 0, first_code) + 1)

    def write(self) -> None:
        source, text = self.source, self.source.text
        for start, end, replacement in sorted(self.edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        source.path.write_bytes(source.mark + text.encode(source.encoding))


def files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a C++ file, or a folder of them")
    parser.add_argument(
        "-I",
        dest="folders",
        action="append",
        type=Path,
        default=[],
        metavar="FOLDER",
        help="also look for headers here, besides the working directory and the PATHs",
    )
    parser.add_argument("-n", "--dry-run", action="store_true", help="only list the files that would change")
    arguments = parser.parse_args()
    project = Project([Path(), *arguments.folders, *filter(Path.is_dir, arguments.paths)])
    files = (file for path in arguments.paths for file in (files_in(path) if path.is_dir() else [path]))
    status = 0
    for file in {file.resolve(): file for file in files}.values():
        shown = os.fsencode(file).decode(errors="replace")
        try:
            migration = Migration(project.read(file), project)
            if migration.edits:
                if not arguments.dry_run:
                    migration.write()
                print(shown)
        except (OSError, UnicodeError) as error:
            print(f"{shown}: {error}", file=sys.stderr)
            status = 1
            continue
        for offset, doubt in migration.doubts:
            line = migration.source.line_of(offset)
            if not arguments.dry_run:
                line += sum(start <= offset and text.startswith("#") for start, _, text in migration.edits)
            print(f"{shown}:{line}: {doubt}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
