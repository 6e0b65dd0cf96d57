"""Puts the manual's recipes, and the tools that they call, into a guest."""

import re
import textwrap

from support import ROOT

SECTIONS = {
    "android": "From a phone to a laptop",
    "adreno": "As text",
    "kbase": "From ftrace text",
    "utgard": "As text",
    "i915": "As text",
}
# The guest is both the phone and the laptop. Its su is Magisk's up to v28.1, with a cooked terminal.
TOOLS = {
    "make": "",
    "su": 'exec /usr/bin/script -q -e -c "$2" /dev/null',
    "adb": """su() { /rig/extra/su "$@"; } # or the shell would take its own
        case $1 in
        push) cp "$2" "$3" ;;
        pull) cp "$2" . ;;
        shell) cd / && eval "$2" ;;
        exec-out) shift && "$@" 2>&1 ;;
        esac""",
}


def recipe(page):
    """The section's first indented block."""
    text = (ROOT / f"docs/{page}.md").read_text().split(f"## {SECTIONS[page]}\n")[1]
    return textwrap.dedent(re.search(r"^    \S.*\n(    .*\n|\n)*", text, re.M)[0])


def add_files(folder):
    for page in SECTIONS:
        (folder / f"{page}.recipe").write_text(recipe(page))
    for name, script in TOOLS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
