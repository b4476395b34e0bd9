import json
import logging

from judge_server.answer_log import FILES, AnswerLog
from judge_server.questions import EarlierNote, PublishQuestion, RelateQuestion
from tests.server.stub import PUBLISH, StubJudge

ANSWER = StubJudge().publish(**PUBLISH)


def test_the_whole_question_is_logged_with_its_answer(served):
    question = PUBLISH | {"text": "word " * 5000, "run": "r1", "message": 7}
    answer = served.http.post("/v1/publish", json=question).json()
    [row] = served.logged()
    assert row.pop("time") > 0
    assert row == {"format": 1, "question": "publish", "request": question | {"source": "said"}, "answer": answer}


def test_credentials_are_masked_in_every_field(tmp_path):
    text = "Use postgres://app:" + "hunter2x@db/main"
    log = AnswerLog(tmp_path)
    log.write(PublishQuestion(goal=text, focus=text, text=text, source=text, run=text, message=text), ANSWER)
    log.write(RelateQuestion(goal=text, later=text, earlier=[EarlierNote(text=text, same_agent=True)]), ANSWER)
    logged = log.paths[0].read_text()
    assert "hunter2x" not in logged
    assert logged.count("app:[masked]@db") == 9


def test_rotation_bounds_the_log_and_keeps_the_newest(tmp_path):
    log = AnswerLog(tmp_path, file_bytes=1000)
    for number in range(100):
        log.write(PublishQuestion(**PUBLISH, message=number), ANSWER)
    files = [path.read_bytes() for path in reversed(log.paths) if path.exists()]
    kept = [json.loads(line)["request"]["message"] for file in files for line in file.splitlines()]
    assert kept == list(range(100 - len(kept), 100))
    assert (FILES - 1) * 1000 <= sum(path.stat().st_size for path in tmp_path.iterdir()) < FILES * 1400


def test_a_torn_line_does_not_spoil_the_next(tmp_path):
    log = AnswerLog(tmp_path)
    log.paths[0].write_text('{"format":1,"ti')
    log.write(PublishQuestion(**PUBLISH), ANSWER)
    assert json.loads(log.paths[0].read_text().splitlines()[1])["answer"]["p"] == ANSWER.p


def test_a_log_that_cannot_be_written_warns_once_and_stops_no_answer(served, caplog):
    (served.home.path / "answers.jsonl").mkdir()
    with caplog.at_level(logging.WARNING):
        assert [served.http.post("/v1/publish", json=PUBLISH).status_code for _ in range(3)] == [200] * 3
    assert caplog.text.count("not being logged") == 1
    assert served.metric("log_failures_total") == 3
