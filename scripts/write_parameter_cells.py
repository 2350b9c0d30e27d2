"""Write each notebook's parameters cell from its study's settings: `make notebooks`.

A command that has no notebook yet gets one to start from.
"""

from importlib import import_module

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from labkit.commands import command_names
from labkit.files import bundled
from labkit.workbench.catalog import bundled_notebooks, tagged
from labkit.workbench.parameter_cells import parameters_cell

_START = """import labkit
from labkit import show
from labkit.commands import {command}

run = labkit.start({command}.STUDY, globals())"""


def start_notebook(command: str) -> None:
    package = import_module(f"labkit.commands.{command}")
    path = bundled("notebooks") / f"{package.STUDY.name}.ipynb"
    if path.exists():
        return
    cells = [
        new_markdown_cell(f"# {str(package.__doc__).splitlines()[0].rstrip('.')}"),
        new_code_cell(metadata={"tags": ["parameters"]}),
        new_code_cell(_START.format(command=command)),
        new_code_cell(f"show.answer({command}.STUDY, run)", metadata={"tags": ["answer"]}),
        new_code_cell("show.machine(run)", metadata={"tags": ["method"]}),
    ]
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "labkit": {"study": f"{package.__name__}:STUDY"},
    }
    nbformat.write(new_notebook(cells=cells, metadata=metadata), path)


def main() -> None:
    for command in command_names():
        start_notebook(command)
    for notebook in bundled_notebooks():
        assert notebook.study
        (cell,) = (cell for cell in notebook.document.cells if tagged(cell, "parameters"))
        if cell.source != (wanted := parameters_cell(notebook.study.settings)):
            cell.source = wanted
            nbformat.write(notebook.document, notebook.path)
            print(f"Wrote {notebook.path.name}")


if __name__ == "__main__":
    main()
