import pytest

from fairrr_plugins.data.prepare.dataset import prepare
from fairrr_plugins.data.table import Table
from fairrr_plugins.options import Choice, spelling


@pytest.mark.parametrize(
    ("style", "words"), [("python", "drop"), ("command", "--drop"), ("app", "“Leave out”")]
)
def test_a_note_names_an_option_as_its_reader_would_set_it(loans, style, words):
    table = Table(loans.assign(row=range(len(loans))))
    with spelling(style):
        (note,) = prepare(table, Choice("approved", ("yes",), ("sex",))).notes
    assert note.endswith(f"Leave it out with {words}.")
