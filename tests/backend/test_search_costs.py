"""What each recall would still cost, in the status and on the pages."""

import lxml.html

from tests.backend.test_goals import SKEWED, Project, read_next, served


def test_every_page_gives_the_costs_that_the_advice_rests_on(tmp_path):
    project = Project(tmp_path, SKEWED[:100], find="food", recall_target=0.7).work()
    client = served(project)
    assert client.get("/api/projects/1/status").json["recall_costs"] == []
    read_next(project, 10)
    status = client.get("/api/projects/1/status").json
    costs = status["recall_costs"]
    assert [one["recall"] for one in costs] == [0.7, 0.8, 0.9, 0.95]
    assert costs[0]["more_labels"] == status["advice"]["more_labels"] < costs[-1]["more_labels"]
    for page in ("", "/results", "/report.html"):
        table = lxml.html.fromstring(client.get(f"/projects/1{page}").text).get_element_by_id(
            "costs"
        )
        assert table.xpath(".//td[2]/data/text()") == [f"About {c['more_labels']}" for c in costs]
