"""A proof as one HTML file, which has no scripts and loads nothing."""

from collections.abc import Sequence

from markupsafe import Markup

from hive_client.text import clip, mask
from judge_server.web import STATIC_DIR, templates
from judge_training.runs.slots import CLASSES, QUESTIONS, spelt
from judge_training.scoring import details
from judge_training.scoring.answers import Answers
from judge_training.scoring.proof import GUARDED, Proof

SHOWN = (*GUARDED, "share_auc", "deliver_auc", "supersedes_average_precision")
_EXCERPT_CHARS = 500


def render_report(proof: Proof, warnings: Sequence[str] = ()) -> str:
    return (
        templates(__package__)
        .get_template("report.html")
        .render(
            proof=proof,
            warnings=warnings,
            shown=SHOWN,
            classes=CLASSES,
            details=details,
            by_question=_by_question,
            spelt=spelt,
            excerpt=lambda text: clip(mask(text), _EXCERPT_CHARS),
            stylesheet=Markup((STATIC_DIR / "style.css").read_text(encoding="utf-8")),
        )
    )


def _by_question(answers: Answers) -> dict[str, list[details.Item]]:
    items = list(details.items_in(answers))
    return {question: [item for item in items if item.question == question] for question in QUESTIONS}
