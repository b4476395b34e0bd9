import re

from prometheus_client.parser import text_string_to_metric_families

from judge_server.web import page
from tests.server.stub import PUBLISH


def test_health_names_the_model_and_its_bars(served):
    assert served.http.get("/health").json() == {"status": "ok", "model": "stub", "bars": vars(served.judge.bars)}


def test_metrics_count_and_time_answers(served):
    served.http.post("/v1/publish", json=PUBLISH)
    families = text_string_to_metric_families(served.http.get("/metrics").text)
    samples = {sample.name: sample for family in families for sample in family.samples}
    assert samples["hive_judge_answer_seconds_count"].value == 1
    assert samples["hive_judge_model_info"].labels == {"name": "stub"}


def test_docs_cover_every_route_and_link_only_to_this_server(served):
    html = served.http.get("/docs").text
    for path in served.http.get("/openapi.json").json()["paths"]:
        assert f"<code>{path}</code>" in html
    for link in set(re.findall(r'(?:href|src)="(?!data:)([^"]+)"', html)):
        if link.startswith("#"):
            assert f'id="{link[1:]}"' in html
        else:
            assert re.match(r"/\w", link)
            assert served.http.get(link).status_code == 200


def test_values_in_a_page_stay_text(served):
    spec = served.app.openapi() | {"info": {"version": "<b>", "description": "`<b>` <b>"}}
    response = page("docs.html", spec=spec, base_url="<b>")
    assert b"<b>" not in response.body
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
