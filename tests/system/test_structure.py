"""The sources can be read in one direction, and a type's name means one thing."""
import graphlib
import re
from collections import Counter, defaultdict

from support.paths import ROOT

SOURCES = {str(path.relative_to(ROOT)): path.read_text()
           for folder in ("common", "server", "client")
           for path in sorted((ROOT / folder).rglob("*.[ch]"))}
NOT_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
INNERMOST_BRACES = re.compile(r"\{[^{}]*\}")
# About 16 is what a reader takes in at a glance.
MOST_MODULES_IN_A_FOLDER = 18


def type_names(source):
    """What a file defines with `typedef`, and the tags that it gives a body without one."""
    code = NOT_CODE.sub(" ", source)
    names = set(re.findall(r"\b(?:struct|union|enum)\s+(\w+)\s*\{", code))
    while INNERMOST_BRACES.search(code):
        code = INNERMOST_BRACES.sub(" ", code)
    for declaration in re.findall(r"\btypedef\b([^;]*);", code):
        if re.fullmatch(r"\s*struct\s+(\w+)\s+\1\s*", declaration):
            continue  # It only names a struct, whose body is counted where it stands.
        pointer = re.search(r"\(\*(\w+)\)", declaration)
        outside_brackets = re.sub(r"\(.*\)|\[.*\]", " ", declaration, flags=re.S)
        names.add(pointer[1] if pointer else re.findall(r"\w+", outside_brackets)[-1])
    return names


def defined_twice(sources):
    places = defaultdict(list)
    for path, source in sources.items():
        for name in type_names(source):
            places[name].append(path)
    return {name: paths for name, paths in places.items() if len(paths) > 1}


def circle_of_includes(sources):
    """One circle of modules, or None. A module is a source file together with its header."""
    uses = defaultdict(set)
    for path, source in sources.items():
        uses[path[:-2]] |= set(re.findall(r'^#include "(\S+)\.h"', source, re.M)) - {path[:-2]}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def crowded_folders(sources):
    counts = Counter(module.rpartition("/")[0] for module in {path[:-2] for path in sources})
    return {folder: count for folder, count in counts.items() if count > MOST_MODULES_IN_A_FOLDER}


def test_no_folder_is_crowded():
    assert crowded_folders(SOURCES) == {}


def test_no_type_name_is_defined_twice():
    assert defined_twice(SOURCES) == {}


def test_no_modules_include_each_other():
    assert circle_of_includes(SOURCES) is None


def test_planted_faults_are_caught():
    planted = {
        "a.h": "typedef struct { struct { int x; } inner; } Turn;\ntypedef struct Own Own;",
        "a.c": '#include "a.h"\n#include "b.h"\nstruct Own { int x; };\ntypedef int (*Step)(int);',
        "b.c": '#include "a.h"\ntypedef enum { LEFT } Turn;\ntypedef bool Step(void *state);'}
    assert defined_twice(planted) == {"Turn": ["a.h", "b.c"], "Step": ["a.c", "b.c"]}
    assert set(circle_of_includes(planted)) == {"a", "b"}
    assert crowded_folders([f"a/{n}.{end}" for n in range(19) for end in "ch"]) == {"a": 19}
