"""A program written against a release keeps working, and the public names are whole."""

import inspect
import pickle
import re
import traceback
import typing
from pathlib import Path

import griffe
import pytest

import sketerm_async
from tests.release.surface import public_members, public_names, surface

RECORDS = sorted(Path(__file__).parent.glob("*/surface.txt"))
CLASSES = [each for each in public_names() if inspect.isclass(each[2])]


def is_named_as_removed(line):
    """By a line of the changelog that starts "- Removed: `NAME`"."""
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text()
    names = re.findall(r"^- Removed: `([^`]+)`", changelog, re.MULTILINE)
    return any(re.match(rf"{re.escape(name)}(?![\w-])", line) for name in names)


def test_only_what_the_changelog_names_may_go():
    assert is_named_as_removed("Page.refresh(self=)")
    assert not is_named_as_removed("Page.refresh_facts")


@pytest.mark.parametrize("record", RECORDS, ids=lambda path: path.parent.name)
def test_all_that_was_released_is_still_there(record):
    released, present = set(record.read_text().splitlines()), surface()
    gone = (line for line in released - present if "is required" not in line)
    assert sorted(line for line in gone if not is_named_as_removed(line)) == []
    callables = {line.partition("(")[0] for line in released}
    required = [line for line in present - released if "is required" in line]
    assert [line for line in required if line.partition("(")[0] in callables] == []


def test_classes_go_by_their_public_names():
    hidden = [name for module, name, cls in CLASSES if cls.__module__ != module.__name__]
    assert hidden == []
    error = sketerm_async.PageClosedError("gone")
    assert traceback.format_exception_only(error) == ["sketerm_async.PageClosedError: gone\n"]
    row = sketerm_async.Row("text")
    assert b"_browser" not in pickle.dumps(row)
    assert pickle.loads(pickle.dumps(row)) == row


def test_every_type_hint_resolves():
    things = {name: value for _, name, value in public_names() if inspect.isfunction(value)}
    for _, name, cls in CLASSES:
        things[name] = cls
        for member in public_members(cls):
            value = getattr(cls, member, None)
            value = value.fget if isinstance(value, property) else value
            if inspect.isfunction(value) or inspect.ismethod(value):
                things[f"{name}.{member}"] = value
    failures = {}
    for name, thing in things.items():
        try:
            typing.get_type_hints(thing)
        except NameError as error:
            failures[name] = str(error)
    assert failures == {}


def test_every_name_in_a_public_signature_is_exported():
    package = griffe.load("sketerm_async", search_paths=[Path(sketerm_async.__file__).parents[1]])
    # A type variable, and Pillow's own class under the name that loads it late.
    known = {name for _, name, _ in public_names()} | {"T", "images", "PillowImage"}
    missing = set()
    for module, name, _ in public_names():
        thing = package[f"{module.__name__}.{name}".partition(".")[2]].final_target
        members = thing.all_members if thing.is_class else {name: thing}
        for member in (each for key, each in members.items() if key[0] != "_"):
            if member.is_function:
                hints = [member.returns, *(each.annotation for each in member.parameters)]
            else:
                hints = [getattr(member, "annotation", None)]
            for hint in (each for each in hints if isinstance(each, griffe.Expr)):
                shape = hint.slice.elements[0] if str(hint).startswith("Annotated[") else hint
                missing |= {
                    part.canonical_path
                    for part in shape.iterate(flat=True)
                    if isinstance(part, griffe.ExprName)
                    and part.canonical_path.startswith("sketerm_async.")
                    and part.name not in known
                }
    assert missing == set()
