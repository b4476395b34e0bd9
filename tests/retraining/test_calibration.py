from dataclasses import replace

from judge_server.model.verdicts import Bars, Calibration, Scaling
from judge_training.calibration import calibrate
from judge_training.corpus import CORPUS_DIR
from judge_training.runs import load_runs
from judge_training.scoring import collect_answers


def test_a_question_with_no_held_out_labels_keeps_its_calibration_and_bars(shipped_judge):
    answers = collect_answers(shipped_judge, load_runs(CORPUS_DIR / "a01.txt")[:2])
    odd = Scaling(0.123)
    fitted = calibrate(replace(answers, deliver=[]), Bars(deliver=0.77), Calibration(odd, odd, odd, odd, length=0.4))
    assert (fitted.calibration.deliver, fitted.bars.deliver, fitted.calibration.length) == (odd, 0.77, 0.4)
    assert fitted.calibration.share != odd
    assert not any("deliver" in warning for warning in fitted.warnings)
