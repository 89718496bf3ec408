"""Runs the migration script on small projects. edited.cpp checks that what it writes compiles.

Usage: migration.py SCRIPT
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(sys.argv.pop()).resolve()
INCLUDE = "#include <oclshim/opencv.hpp>\n"
OURS = "oclshim::opencv::"


class Migration(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="oclshim é ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, text: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def migrate(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, SCRIPT, *arguments]
        ended = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(ended.returncode, status, ended.stderr)
        return ended

    def check(self, marked: str) -> None:
        """`@` marks where the include must go, and `[old|new]` a change."""

        def version(side: int) -> str:
            first, *rest = marked.split("[")
            parts = (part.split("]", 1) for part in rest)
            text = first + "".join(change.split("|")[side] + tail for change, tail in parts)
            return text.replace("@", INCLUDE if side else "")

        path = self.write("src/main.cpp", version(0))
        self.migrate("src/main.cpp")
        self.assertEqual(path.read_text(), version(1))
        self.assertEqual(self.migrate("src/main.cpp").stdout, "", "a second run changes nothing")

    def test_only_opencvs_five_classes_change(self) -> None:
        self.check(
            f"#include <opencv2/core/ocl.hpp>\n@using namespace cv;\nint n = 1'000; [ocl::|{OURS}]Kernel a;\n"
            f"const ::[cv::ocl::|{OURS}]Program b; [cv :: ocl :: |{OURS}]Context c; char q = '\"';\n"
            "ocl::KernelArg d; cv::ocl::Device e; other::ocl::Kernel f; my_ocl::Kernel g;\n"
            '// cv::ocl::Kernel\n/* cv::ocl::Kernel */ auto s = "cv::ocl::Kernel" R"x(" cv::ocl::Kernel )")x";\n'
        )

    def test_directives_and_aliases(self) -> None:
        self.check(
            f"@using namespace [cv::ocl|{OURS}unqualified];\nnamespace gpu = [cv::ocl|oclshim::opencv];\n"
            'Kernel k("k", [|cv::ocl::]video::flow_oclsrc), j("j", [|cv::]ocl::video::flow_oclsrc);\n'
        )
        self.check(f"@namespace ocl = cv::ocl;\n[ocl::|{OURS}]Kernel k;\n")
        self.check(f"@void cv::run([ocl::|{OURS}]Kernel k) {{ [ocl::|{OURS}]Program p; }}\n")

    def test_a_projects_own_namespace_in_a_header_is_left_alone(self) -> None:
        self.write("include/app/all.h", '#include "own é.h"\n')
        self.write("include/app/own é.h", "namespace ocl { class Context {}; }\n")
        self.check(
            f"#include <app/all.h>\n@ocl::Context a; [cv::ocl::|{OURS}]Context b; using namespace ocl;\n"
            f"namespace cv {{ [ocl::|{OURS}]Context c; ::ocl::Context d; }}\n"
        )
        self.write("include/app/own é.h", "using namespace cv;\nnamespace app::ocl { class Kernel {}; }\n")
        self.check(
            "#include <app/all.h>\n@namespace app { ocl::Kernel a; }\nvoid app::run() { ocl::Kernel b; }\n"
            f"void run() {{ [ocl::|{OURS}]Kernel c; }}\n"
        )

    def test_the_include_follows_the_files_own(self) -> None:
        use = f"[cv::ocl::|{OURS}]Kernel k;\n"
        self.check(
            f'// Licence\n#include "stdafx.h"\n#define OPENCV_TRAITS_ENABLE_DEPRECATED\n#include <a>\n@\n{use}'
        )
        self.check(
            f'#define K [cv::ocl::|{OURS}]Kernel\n#include "pch.h" /* two\nlines */\n@{use}#include "moc.cpp"\n'
        )
        self.check(f"#include <a>\n#ifdef _WIN32\n#include <b>\n#endif\n@{use}")
        self.check(f'#include <a>\n@extern "C" {{\n#include <b>\n}}\n{use}')
        self.check(f"#if A\n#include <a>\n@{use}#else\n#include <b>\n@{use}#endif\n")
        self.check(f"#ifndef GUARD\n#define GUARD\n@{use}#endif\n")
        self.check(f"/* Licence\n */\n@{use}")

    def test_a_context_from_opengl_or_direct3d(self) -> None:
        wrap = f"[|{OURS}asContext(]"
        self.check(
            f"@[cv::ocl::|{OURS}]Context &c = {wrap}cv::ogl::ocl::initializeContextFromGL()[|)];\n"
            f"auto &d = {wrap}cv::directx::ocl::initializeContextFromD3D11Device(get(0))[|)];\n"
            "void f() { cv::ogl::ocl::initializeContextFromGL(); }\n"
        )

    def test_encodings_and_line_endings_are_kept(self) -> None:
        before = "#include <a> // é\n#define M \\\n 1\ncv::ocl::Kernel k;"
        after = before.replace("é\n", f"é\n{INCLUDE}").replace("cv::ocl::", OURS)
        for encoding in ("utf-8", "utf-8-sig", "latin-1", "utf-16"):
            for newline in ("\n", "\r\n", "\r"):
                path = self.write("a b/c d.CPP", before.replace("\n", newline).encode(encoding))
                self.migrate("a b")
                self.assertEqual(path.read_bytes(), after.replace("\n", newline).encode(encoding))

    def test_what_it_cannot_decide_is_reported(self) -> None:
        self.write(
            "a.hpp", "cv::ocl::Program p;\nocl::Kernel k;\nnamespace cv { namespace ocl { Kernel j; } }\n"
        )
        errors = self.migrate("a.hpp", "missing.cpp", status=1).stderr
        self.assertIn("a.hpp:3: this `ocl` was left alone", errors)
        self.assertIn("a.hpp:4: inside cv::ocl this is still OpenCV's", errors)
        self.assertIn("missing.cpp: ", errors)

    def test_other_files_and_a_dry_run_are_not_written(self) -> None:
        paths = [self.write(name, "cv::ocl::Kernel k;") for name in ("notes.txt", ".git/a.cpp", "a.cpp")]
        paths.append(self.write("plain.cpp", "bool b = cv::ocl::useOpenCL();"))
        for path in paths:
            os.utime(path, (0, 0))
        self.assertEqual(self.migrate("--dry-run", ".").stdout, "a.cpp\n")
        self.assertEqual([path.stat().st_mtime for path in paths], [0] * 4)


if __name__ == "__main__":
    unittest.main()
