"""The labels to review are never an all-clear, and a confirmation can be undone."""

import lxml.html

from tests.backend.test_codebook_changes import RENAME, Changing
from tests.fakes import texts


def listed(server):
    """Each button's task and word, and how many of them are in the main list."""
    server.figures()
    page = lxml.html.fromstring(server.client.get("/projects/1/review").text)
    buttons = page.xpath("//*[@id='doubts']//button")
    in_list = len(buttons) - len(page.xpath("//*[@id='confirmed']//button"))
    return [(int(one.get("value")), one.text) for one in buttons], in_list


def test_a_slip_comes_first_and_a_confirmation_holds_for_its_label_alone(tmp_path):
    server = Changing(tmp_path, texts(40), answers=[(task,) for task in range(1, 31)])
    assert listed(server)[1] == 10
    slip = server.answer(31, "food")
    before, _ = listed(server)
    assert before[0] == (31, "It is right")

    assert server.post("/projects/1/confirm", data={"task": 31}).location.endswith("#doubt-31")
    after, in_list = listed(server)
    assert (after[:10], in_list) == ([(31, "Undo"), *before[1:]], 11)
    server.post("/projects/1/confirm", data={"task": 31, "undo": ""})
    assert listed(server) == (before, 10)

    for task, _ in before[:7]:
        server.post("/projects/1/confirm", data={"task": task})
    rows, in_list = listed(server.change(RENAME))
    assert (rows[in_list:], in_list) == ([(before[1][0], "Undo"), (31, "Undo")], 15)
    server.delete(server.studio.annotation(slip.id))
    server.answer(31, "money")
    assert listed(server)[0][0] == (31, "It is right")
