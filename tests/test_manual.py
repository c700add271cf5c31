"""The README and the manual match the product."""

import re
from pathlib import Path

import click
import pytest

from posbasket.cli import main

ROOT = Path(__file__).parent.parent
MANUAL = ROOT / "resources" / "manual"
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(MANUAL.rglob("*.md"))]}


def find_links(page):
    return {(page.parent / target).resolve() for target in re.findall(r"\]\((?!\w+:)([^)#]+)", PAGES[page])}


def iter_commands(group=main, words=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield (*words, name), command
        if isinstance(command, click.Group):
            yield from iter_commands(command, (*words, name))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_target_exists(page):
    assert [target for target in find_links(page) if not target.exists()] == []


@pytest.mark.parametrize("directory", [MANUAL, MANUAL / "developer"], ids=["owner", "programmer"])
def test_the_contents_list_every_page(directory):
    listed = {target for target in find_links(directory / "index.md") if target.name != "index.md"}
    assert listed == {page.resolve() for page in directory.glob("*.md") if page.name != "index.md"}


def test_the_owners_pages_link_only_to_pages_that_help_shows():
    assert {target.parent for page in MANUAL.glob("*.md") for target in find_links(page)} == {MANUAL.resolve()}


def test_every_command_is_documented():
    for words, _command in iter_commands():
        pages = [text for text in PAGES.values() if f"posbasket {words[0]}" in text]
        assert any(" ".join(words) in text or f"`{words[-1]}" in text for text in pages), words


def test_the_options_in_examples_exist():
    known = dict(iter_commands())
    for text in PAGES.values():
        for name, rest in re.findall(r"(?:^|`)posbasket ([a-z][a-z-]*)([^`\n#]*--[^`\n#]*)", text, re.MULTILINE):
            family = [command for words, command in known.items() if words[0] == name]
            options = {
                flag for command in family for each in command.params for flag in each.opts + each.secondary_opts
            }
            assert set(re.findall(r"--[a-z-]+", rest)) <= options | {"--help"}, f"posbasket {name}{rest}"
