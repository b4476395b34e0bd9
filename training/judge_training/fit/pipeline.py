"""From labelled runs to a finished model folder: train, export to int8, then calibrate the exported files."""

import hashlib
import secrets
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import peft
import torch

from hive_client.errors import InvalidInput
from judge_server import LocalJudge
from judge_server.model import folder
from judge_server.model.legibility import learn_words
from judge_server.model.referral import Referral
from judge_server.model.tokens import Tokenizing
from judge_server.model.verdicts import Calibration
from judge_training.calibration import calibrate
from judge_training.fit import loop
from judge_training.fit.examples import labelled_texts, training_batches
from judge_training.fit.export import export_graphs
from judge_training.fit.losses import judge_loss
from judge_training.fit.network import JudgeNetwork
from judge_training.fit.start import Start, describe, from_encoder, restore
from judge_training.runs import Run
from judge_training.scoring import collect_answers

OnProgress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done, and the steps in all."""

_LORA_RANK = 16
_SAMPLE_BATCHES = 8


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    base: str
    """A model folder to continue from, or a pretrained encoder's hub name or folder."""
    lora: bool
    encoder_rate: float
    head_rate: float
    referee: str | None = None
    """A folder whose referee is taken over as it is."""
    referral: Referral = field(default_factory=Referral)
    frozen_layers: int = 0
    """How many of the encoder's lowest layers stay as they are. Each saves time and memory."""
    kept: float = 0.0
    """See `loop.keeping`."""
    batch_tokens: int = 1000
    seed: int = 0


def make_model(
    epochs: Sequence[Sequence[Run]], held_out: Sequence[Run], recipe: Recipe, out: Path, on_progress: OnProgress
) -> list[str]:
    """Train on each of `epochs` in turn, calibrate on `held_out`, write the model to `out`, and return any warnings.

    Work in progress lives beside `out`. The same call, made again after a kill, carries on from there.
    """
    runs = list({id(run): run for epoch in epochs for run in epoch}.values())
    if not any(run.messages for run in runs):
        raise InvalidInput("there are no runs to learn from")
    fingerprint = _fingerprint(epochs, recipe)
    work = out.resolve().with_name(f".{out.resolve().name}.training") / fingerprint
    draft = work / "model"
    work.parent.mkdir(0o700, parents=True, exist_ok=True)  # It will hold the runs' text.
    draft.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(recipe.seed)
    is_judge = folder.is_model(recipe.base)
    start = restore(Path(recipe.base)) if is_judge else from_encoder(recipe.base, runs)
    batches = _batches(epochs, start, recipe, work)
    with loop.keeping(start.network, recipe.kept):
        _train(start.network, batches, recipe, work, partial(on_progress, "training"))

    on_progress("exporting", 0, 1)
    sample = [window for texts in batches[:_SAMPLE_BATCHES]["texts"] for text in texts for window in text]
    export_graphs(start.network, sample, draft)
    words = start.words | learn_words(text for run in runs for text in labelled_texts(run))
    (draft / folder.WORDS).write_bytes("".join(f"{word}\n" for word in sorted(words)).encode())
    (draft / folder.TOKENIZER).write_bytes(start.tokenizer.encode())
    if recipe.referee:
        for name in folder.REFEREE_FILES:
            shutil.copyfile(Path(recipe.referee) / name, draft / name)
    made = asdict(recipe) | {
        "referee": bool(recipe.referee),
        "runs": len(runs),
        "messages": sum(len(run.messages) for run in runs),
        "steps": len(batches),
    }
    del made["referral"]
    made["base"] = folder.ModelFolder.open(Path(recipe.base)).header.name if is_judge else Path(recipe.base).name
    header = folder.Header(
        name=f"{recipe.name}-{fingerprint[:6]}",
        calibration=Calibration(length=start.calibration.length),
        referral=recipe.referral,
        checksums=folder.checksums(draft),
        network=describe(start.network),
        training=made,
    )
    folder.write_header(draft, header)
    on_progress("exporting", 1, 1)

    answers = collect_answers(
        LocalJudge(draft, threads=1),
        held_out,
        workers=torch.get_num_threads(),
        on_progress=partial(on_progress, "calibrating"),
    )
    fitted = calibrate(answers, start.bars, start.calibration)
    folder.write_header(draft, replace(header, calibration=fitted.calibration, bars=fitted.bars))
    out.mkdir(parents=True, exist_ok=True)
    for name in (*header.files, folder.HEADER):
        shutil.move(draft / name, out / name)
    del batches  # Windows cannot remove a file that is mapped.
    # Moved aside first: half a folder of batches must never be resumed from.
    shutil.rmtree(work.rename(work.with_name(secrets.token_hex(4))).parent)
    return fitted.warnings


def _fingerprint(epochs: Sequence[Sequence[Run]], recipe: Recipe) -> str:
    digest = hashlib.sha256(repr(recipe).encode())
    for epoch in epochs:
        for run in epoch:
            digest.update(ascii(run).encode())
    return digest.hexdigest()[:16]


def _batches(epochs: Sequence[Sequence[Run]], start: Start, recipe: Recipe, work: Path) -> Any:
    """Every batch, tokenised once into a memory-mapped file: memory stays flat, and resuming is an index."""
    datasets.disable_progress_bars()
    rows = datasets.List(datasets.List(datasets.Value("int32")))
    features = datasets.Features(texts=datasets.List(rows), publish=rows, deliver=datasets.List(rows), relate=rows)
    generate = partial(training_batches, epochs, Tokenizing(start.tokenizer), recipe.batch_tokens, recipe.seed)
    return datasets.Dataset.from_generator(generate, features, cache_dir=str(work / "batches"), fingerprint=work.name)


def _train(
    network: JudgeNetwork, batches: Any, recipe: Recipe, work: Path, on_step: Callable[[int, int], None]
) -> None:
    # Drawing dropout masks would take a CPU a sixth of its time, and the heads have their own.
    for module in network.encoder.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    # Words that the runs never use must stay in step with those that they do.
    for name, weights in network.encoder.named_parameters():
        weights.requires_grad_(loop.layer_of(name) is not None)
    adapted = None
    if recipe.lora:
        settings = peft.LoraConfig(r=_LORA_RANK, lora_alpha=2 * _LORA_RANK, target_modules="all-linear")
        adapted = peft.get_peft_model(network.encoder, settings)
    for name, weights in network.encoder.named_parameters():
        if loop.layer_of(name) in range(recipe.frozen_layers):
            weights.requires_grad_(False)
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    loop.fit(
        network,
        batches,
        judge_loss,
        encoder_rate=recipe.encoder_rate,
        head_rate=recipe.head_rate,
        seed=recipe.seed,
        checkpoint=work / "checkpoint.pt",
        on_step=on_step,
    )
    if adapted:
        network.encoder = adapted.merge_and_unload()
