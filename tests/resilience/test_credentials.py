import httpx

from judge_server.home import default_home
from tests.client.test_text_stays_text import BODY, CREDENTIALS
from tests.conftest import serving


def test_what_a_plain_http_caller_sends_unmasked_is_in_no_board_log_export_or_inbox(hive_judge, capfd):
    with serving("--bar", "share=0.0001") as (url, token, _):
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=f"{url}/v1", headers=headers, trust_env=False, timeout=120) as http:

            def post(path, **body):
                return http.post(path, json=body).raise_for_status().text

            post("/runs", id="run", goal=f"Deploy with {CREDENTIALS[0]}")
            post("/runs/run/agents", name="a", focus=f"Log in with {CREDENTIALS[1]}")
            post("/runs/run/agents", name="lead", focus="Lead", receives="all")
            for number, credential in enumerate(CREDENTIALS):
                text = f"The deploy fails because the server rejects {credential}"
                post("/runs/run/say?agent=a", text=text, source="bash" if number % 2 else "said")
                post("/publish", goal=text, focus=text, text=text)
            post("/runs/run/settle?wait=100")
            inbox = http.get("/runs/run/inbox?agent=lead").text
            events = http.get("/runs/run/events").text
    stored = [file.read_bytes().decode("latin-1") for file in default_home().rglob("*") if file.is_file()]
    exported = hive_judge("export", default_home()).stdout
    assert all("[masked]" in text for text in (inbox, events, exported, "".join(stored)))
    assert BODY[4:12] not in "".join([inbox, events, exported, *stored, *capfd.readouterr()])
