"""Judge the recorded runs again, and write the README's list of them: `make recorded`."""

import re
from pathlib import Path

from labkit.files import bundled
from labkit.workbench.catalog import published_studies

README = Path(__file__).parent.parent / "README.md"

_LIST = re.compile(r"(?:^- \[`\w+`\]\(docs/.*\n)+", re.M)
_PAGES = {"serialized_core": "recompilation"}


def readme_list() -> str:
    lines = []
    for notebook in published_studies():
        assert notebook.study
        run = notebook.study.open(bundled("data") / "recorded" / notebook.name)
        page = _PAGES.get(notebook.name, notebook.name).replace("_", "-")
        answer = notebook.study.result(run).first_sentence
        lines.append(f"- [`{notebook.name}`](docs/{page}.md): *{notebook.title}* {answer}\n")
    return "".join(lines)


def main() -> None:
    for notebook in published_studies():
        assert notebook.study
        notebook.study.write_claims(
            notebook.study.open(bundled("data") / "recorded" / notebook.name)
        )
    text = README.read_text("utf-8")
    README.write_text(_LIST.sub(lambda _: readme_list(), text, count=1), "utf-8")


if __name__ == "__main__":
    main()
