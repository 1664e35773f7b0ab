from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "lender.ipynb"


@pytest.mark.slow
def test_the_lenders_notebook_runs_to_a_passed_gate(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert {output.output_type for output in outputs} == {"execute_result"}
    shown = [output.data for output in outputs]
    assert any("By race, against White" in each.get("text/html", "") for each in shown)
    assert any("image/svg+xml" in each for each in shown)
    assert shown[-1]["text/plain"] == "True"
    assert "Meets target" in (tmp_path / "lending-report.html").read_text(encoding="utf-8")
