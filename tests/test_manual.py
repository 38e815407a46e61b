"""The manual against the product."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from skimage.data import astronaut
from typer.main import get_command

import eigenfaces
from docs.draw_pictures import examples_in, pictures_in
from eigenfaces.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "datasets/README.md"]
REFERENCE = (
    "accuracy architecture commands formats glossary methods model-format pca performance python"
)
HOW_TO = sorted(page for page in ROOT.glob("docs/*.md") if page.stem not in REFERENCE.split())


def test_the_command_reference_has_every_option():
    text = (ROOT / "docs/commands.md").read_text("utf-8")
    for name, command in get_command(app).commands.items():
        assert f"| `{name}" in text
        options = [p.opts[0] for p in command.params if p.opts[0].startswith("--")]
        assert [option for option in options if f"`{option}`" not in text] == []


def test_the_python_reference_has_every_name():
    words = set(re.findall(r"\w+", (ROOT / "docs/python.md").read_text("utf-8")))
    assert {*eigenfaces.__all__, *eigenfaces.gallery.__all__} - words == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?[) ]", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", HOW_TO, ids=lambda page: page.name)
def test_a_how_to_page_opens_with_a_command_and_its_picture(page):
    text = page.read_text("utf-8")
    opening = text[: text.index("](pictures/")]
    assert "```sh\neigenfaces " in opening
    assert "datasets/" not in "".join(example.code for example in examples_in(opening))
    assert "\n|" not in opening


def test_every_picture_is_drawn_by_an_example():
    drawn = {name for page in HOW_TO for name in pictures_in(page.read_text("utf-8"))}
    assert drawn == {f"pictures/{file.name}" for file in ROOT.glob("docs/pictures/*")}


@pytest.mark.release
@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "docs/python.md", *HOW_TO], ids=lambda page: page.name
)
def test_the_examples_run(page, run, public, write_images, tmp_path, monkeypatch):
    (tmp_path / "datasets").mkdir()
    (tmp_path / "datasets/orl").symlink_to(public("orl"))
    shutil.copy(ROOT / "datasets/planets.csv", tmp_path / "datasets")
    light, dark = astronaut()[:300, 80:380], astronaut()[:300, 80:380] // 2
    photos = {
        "photos/ada/1.jpg": light,
        "photos/grace/1.jpg": dark,
        "new-photos/1.jpg": light[:, ::-1],
    }
    write_images(tmp_path, {**photos, "party.jpg": np.hstack([light, dark])})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    text = page.read_text("utf-8")
    assert examples_in(text)
    for language, file, code in examples_in(text):
        if file:
            Path(file).write_text(code, "utf-8")
        elif language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                assert run(*shlex.split(line.removeprefix("eigenfaces "))).out
    assert all(Path(written).is_file() for written in pictures_in(text).values())
