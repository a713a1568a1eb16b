"""Turns the manual's code into tests. docs/contributing.md has the rules.

Usage: extract.py FOLDER FILE... [--without PART...]

Writes FOLDER/manual.cpp, which has a test for each C++ block, and each FILE that a block names.
"""

import argparse
import json
import re
from pathlib import Path

from pages import PAGES, blocks

OTHER_LANGUAGES = {"sh", "console", "cmake", "json", "text", "dot", "mermaid"}
NOTES = {"given", "then", "not run", "file"}

# What shows that a block needs an optional part of Yoke.
PARTS = {
    "cuda": r"\bon_cuda\b|\bcuda::|yoke/cuda\b",
    "opencl": r"\bon_opencl\b|\bopencl::|yoke/opencl\b",
    "mpi": r"\bmpi::|yoke/mpi\b",
    "random": r"\bfill_random\b",
}

DECLARATION = re.compile(
    r"(//.*\n)*((struct|class|enum|template|namespace)\b|YOKE_EXPORT|[\w:<>,&* ]+ \w+\([^;{]*\)[\w ]*\{)")
MAIN = re.compile(r"^int main\(\)", re.MULTILINE)
INCLUDE = re.compile(r"^#include.*", re.MULTILINE)


def paragraphs(code):
    """Splits at the blank lines outside braces. Gives each piece with the offset of its first line."""
    lines = code.splitlines(keepends=True)
    start = depth = 0
    for end, line in enumerate(lines, 1):
        depth += line.count("{") - line.count("}")
        if end == len(lines) or (depth == 0 and not line.strip()):
            yield start, "".join(lines[start:end])
            start = end


def at(block, offset=0):
    return f"#line {block.line + offset} {json.dumps(str(block.page))}\n"


def identifier(page):
    return re.sub(r"\W", "_", page.stem.lower())


def test(block, body):
    suffix = "_program" if MAIN.search(block.code) else ""
    return f"TEST_F(Manual, {identifier(block.page)}_{block.line}{suffix}) {{\n{body}}}\n"


def failing_test(block, problem):
    return test(block, f"{at(block)}FAIL() << {json.dumps(problem)};\n")


def program_test(block, code):
    name = f"line_{block.line}"
    return f"namespace {name} {{\n{at(block)}{code}}}\n", f"EXPECT_EQ({name}::main(), 0);\n"


def fragment_test(block, code):
    declarations = statements = ""
    for offset, text in paragraphs(code):
        if DECLARATION.match(text):
            declarations += at(block, offset) + text
        else:
            statements += at(block, offset) + text
    given, then = block.notes.get("given", ""), block.notes.get("then", "")
    body = f"{at(block, -2)}{given}\n{{\n{statements}{at(block, -2)}{then}\n}}\n"
    if not re.search(r"\b(Runtime rt|Cluster cluster)\b", given + code):
        body = f"yoke::Runtime rt;\n{body}rt.wait();\n"
    return declarations, body


def cpp_test(block):
    code = INCLUDE.sub("", block.code)
    declarations, body = (program_test if MAIN.search(code) else fragment_test)(block, code)
    if "not run" in block.notes:
        return f"{declarations}void line_{block.line}_not_run() {{\n{body}}}\n"
    return declarations + test(block, body)


def fault(block, files):
    """Why no test would cover the block, if none would."""
    if unknown := block.notes.keys() - NOTES:
        return f"unknown note '{min(unknown)}'"
    if "file" in block.notes:
        return None if block.notes["file"] in files else "tests/manual/CMakeLists.txt does not build this file"
    if block.language == "c":
        return "a C block needs a 'file' note"
    if block.language not in {"cpp", ""} | OTHER_LANGUAGES:
        return f"unknown language '{block.language}'"
    if not block.language and re.search(r";( *//.*)?$", block.code, re.MULTILINE):
        return "this looks like code, but names no language"
    return None


def write(path, text):
    """Leaves an equal file alone, so that it is not compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--without", nargs="*", choices=PARTS, default=[])
    options = parser.parse_args()

    includes, tests, files = ['#include "manual.hpp"'], "", {}
    for page in PAGES:
        tests += f"namespace {identifier(page)}_page {{\n"
        for block in blocks(page):
            text = block.notes.get("given", "") + block.code
            if problem := fault(block, options.files):
                tests += failing_test(block, problem)
            elif "file" in block.notes:
                files[block.notes["file"]] = at(block) + block.code
            elif block.language != "cpp":
                continue
            elif absent := [part for part in options.without if re.search(PARTS[part], text)]:
                tests += test(block, f'GTEST_SKIP() << "built without {absent[0]}";\n')
            else:
                includes += INCLUDE.findall(block.code)
                tests += cpp_test(block)
        tests += "}\n"

    write(options.folder / "manual.cpp", "\n".join(dict.fromkeys(includes)) + "\n" + tests)
    for name in options.files:
        write(options.folder / name, files.get(name, "#error no block of the manual has this file's name\n"))


main()
