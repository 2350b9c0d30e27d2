"""What the notebook tunes when it is given no command: pandoc, on a generated document."""

import random
from pathlib import Path

from labkit.files import projects_folder, write_atomically
from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin

PANDOC = "pandoc-3.12.1"

_WORDS = [
    "heap",
    "nursery",
    "thunk",
    "closure",
    "survivor",
    "block",
    "generation",
    "pause",
    "stack",
    "root",
    "young",
    "old",
]


def pandoc_command(sections: int) -> list[str]:
    """Markdown to HTML."""
    document = projects_folder() / f"document-{sections}.md"
    if not document.exists():
        document.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(document, _markdown(sections))
    return [str(Path(install(load_pin(PANDOC)), "bin/pandoc")), "--to=html", str(document)]


def _markdown(sections: int) -> str:
    draw = random.Random(1)

    def phrase(words: int) -> str:
        styles = draw.choices(["{}", "*{}*", "`{}`", "[{}](#top)"], [20, 1, 1, 1], k=words)
        return " ".join(style.format(draw.choice(_WORDS)) for style in styles)

    return "".join(
        f"## Section {number}\n\n{phrase(90)}.\n\n- {phrase(8)}\n- {phrase(12)}\n\n"
        f"| {phrase(1)} | {phrase(1)} |\n|---|---|\n| {phrase(3)} | {number} |\n\n{phrase(60)}.\n\n"
        for number in range(sections)
    )
