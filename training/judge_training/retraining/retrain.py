"""Carrying out a plan: train, then set the exported model against the old one."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import hive_model
from judge_server import LocalJudge
from judge_server.model import folder
from judge_training.retraining.drafts import drafting
from judge_training.retraining.plan import Plan
from judge_training.runs.slots import random_share
from judge_training.scoring.proof import Proof, objections, run_trial
from judge_training.scoring.report import render_report

REPORT = "report.html"

OnProgress = Callable[[str, int, int], None]

_WARNINGS = "warnings.json"
_LORA_RATE, _FULL_RATE = 1e-3, 1e-4
_FROZEN_LAYERS = 4
_HEAD_RATE, _NEW_HEAD_RATE = 5e-4, 1.5e-3


@dataclass(frozen=True)
class Retrained:
    proof: Proof
    warnings: list[str]


def is_judge(base: str | None) -> bool:
    """As opposed to a pretrained encoder. None is the shipped judge."""
    return base is None or folder.is_model(base)


def retrain(
    plan: Plan, out: Path, on_progress: OnProgress, *, base: str | None = None, full: bool = False, seed: int = 0
) -> Retrained:
    """`out` appears only when it holds a finished model and its report. After a kill, the same call carries on."""
    out = out.resolve()
    old = folder.ModelFolder.open(Path(base) if base and is_judge(base) else hive_model.FOLDER)
    from judge_training.fit.pipeline import Recipe, make_model  # loads torch

    recipe = Recipe(
        name=out.name,
        base=base or str(hive_model.FOLDER),
        referee=str(old.path) if is_judge(base) and old.header.has_referee else None,
        referral=old.header.referral,
        lora=not full,
        encoder_rate=_FULL_RATE if full else _LORA_RATE,
        head_rate=_HEAD_RATE if is_judge(base) else _NEW_HEAD_RATE,
        frozen_layers=_FROZEN_LAYERS if is_judge(base) and not full else 0,
        seed=seed,
    )
    digest = hashlib.sha256(ascii((recipe, old.header.name, plan.epochs, plan.calibration)).encode()).hexdigest()
    with drafting(out, digest) as draft:
        if not (draft / _WARNINGS).exists():
            found = make_model(plan.epochs, plan.calibration, recipe, draft, on_progress)
            part = draft / f"{_WARNINGS}.part"
            part.write_text(json.dumps(found), encoding="utf-8")
            part.replace(draft / _WARNINGS)
        warnings = [*plan.warnings, *json.loads((draft / _WARNINGS).read_bytes())]
        proof = prove(LocalJudge(old.path, threads=1), LocalJudge(draft, threads=1), plan, on_progress)
        (draft / REPORT).write_text(render_report(proof, warnings), encoding="utf-8", errors="replace")
    (out / _WARNINGS).unlink()
    return Retrained(proof, warnings)


def prove(old: LocalJudge, new: LocalJudge, plan: Plan, on_progress: OnProgress) -> Proof:
    sets = {
        "your held-out runs": plan.own_test,
        "their random share": random_share(plan.own_test),
        "the corpus's test runs": plan.corpus_test,
    }
    own, drawn, corpus = (run_trial(name, old, new, runs, on_progress) if runs else None for name, runs in sets.items())
    trials = [trial for trial in (own, drawn, corpus) if trial]
    return Proof(old.name, new.name, trials, objections(own, corpus, drawn))
