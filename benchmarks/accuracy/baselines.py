"""Simpler judges, asked the same questions as ours. Each maps a task's texts to a probability per label."""

import random
from functools import cache

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256
SETFIT_SHOTS, SETFIT_STEPS, SETFIT_HEAD_EXAMPLES = 128, 80, 2000

KIND_HYPOTHESES = {
    "finding": "This reports a fact that was discovered.",
    "dead_end": "This reports that an approach failed or was ruled out.",
    "decision": "This announces a decision that others must follow.",
    "blocker": "This reports something that stops progress.",
}


def _logistic(features, training, texts, **settings):
    model = LogisticRegression(max_iter=1000, **settings).fit(features(training.texts), training.labels)
    return dict(zip(model.classes_.tolist(), model.predict_proba(features(texts)).T, strict=True))


def _sample(training, size):
    rows = random.Random(0).sample(range(len(training.labels)), min(size, len(training.labels)))
    return training._replace(texts=[training.texts[n] for n in rows], labels=[training.labels[n] for n in rows])


def length(task, training, texts):
    """Longer is more worth sharing."""
    if task == "share":
        return _logistic(lambda rows: np.log1p([[len(text)] for (text,) in rows]), training, texts)
    return None


def cosine(task, training, texts):
    """The cosine of the two texts' MiniLM embeddings."""
    if task not in ("deliver", "relate"):
        return None
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MINILM)

    def cosines(rows):
        unique = list({text for row in rows for text in row})
        vectors = dict(zip(unique, model.encode(unique, normalize_embeddings=True), strict=True))
        return np.array([[vectors[first] @ vectors[second]] for first, second in rows])

    return _logistic(cosines, _sample(training, 500), texts, C=100)


def tfidf(task, training, texts):
    """Logistic regression on words and word pairs; for two texts, on each and on what they share."""
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    vectorizer.fit({text for row in training.texts for text in row})

    def features(rows):
        sides = [vectorizer.transform(side) for side in zip(*rows, strict=True)]
        if len(sides) == 2:
            shared = sides[0].multiply(sides[1])
            sides += [shared, sparse.csr_matrix(shared.sum(axis=1) * 5)]
        return sparse.hstack(sides).tocsr()

    return _logistic(features, training, texts, C=3, class_weight="balanced" if task == "kind" else None)


def setfit(task, training, texts):
    """SetFit on MiniLM: a contrastive body from a few examples a label, then a logistic head. Pairs are joined."""
    import tempfile

    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    def joined(rows):
        return [" [SEP] ".join(text[: 4 * MAX_TOKENS // len(row)] for text in row) for row in rows]

    shuffled, classes = _sample(training, len(training.labels)), sorted(set(training.labels))
    rows = list(zip(joined(shuffled.texts), shuffled.labels, strict=True))
    shots = [row for label in classes for row in [row for row in rows if row[1] == label][:SETFIT_SHOTS]]
    model = SetFitModel.from_pretrained(MINILM)
    with tempfile.TemporaryDirectory() as scratch, torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
        arguments = TrainingArguments(
            scratch, batch_size=8, max_steps=SETFIT_STEPS, save_strategy="no", report_to="none", show_progress_bar=False
        )
        examples = Dataset.from_list([{"text": text, "label": classes.index(label)} for text, label in shots])
        Trainer(model, arguments, train_dataset=examples).train_embeddings(
            list(examples["text"]), list(examples["label"])
        )

        def features(rows):
            return model.model_body.encode(joined(rows), convert_to_tensor=True).float().numpy()

        weights = "balanced" if task == "kind" else None
        return _logistic(features, _sample(training, SETFIT_HEAD_EXAMPLES), texts, C=10, class_weight=weights)


def bart(task, training, texts):
    """Zero-shot entailment with bart-large-mnli. For relate, contradiction stands for supersedes."""
    if task == "share":
        return _yes_or_no(_entail([(text, "This states a fact that was found out.") for (text,) in texts]))
    if task == "deliver":
        return _yes_or_no(_entail([(note, f"This matters for the task: {focus}") for note, focus in texts]))
    if task == "kind":
        logits = [_entail([(text, claim) for (text,) in texts])[:, 2] for claim in KIND_HYPOTHESES.values()]
        return dict(zip(KIND_HYPOTHESES, torch.stack(logits).softmax(0).numpy(), strict=True))
    return dict(zip(["supersedes", "none", "supports"], _entail(texts).softmax(1).T.numpy(), strict=True))


def _yes_or_no(logits):
    return dict(zip([False, True], logits[:, [0, 2]].softmax(1).T.numpy(), strict=True))


@cache
def _bart():
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name = "facebook/bart-large-mnli"
    return AutoTokenizer.from_pretrained(name), AutoModelForSequenceClassification.from_pretrained(
        name, dtype="bfloat16"
    )


@torch.no_grad()
def _entail(pairs):
    """Logits for contradiction, neutral and entailment."""
    tokenizer, model = _bart()
    logits = torch.zeros(len(pairs), 3)
    for rows in torch.tensor([sum(map(len, pair)) for pair in pairs]).argsort().split(8):
        premises, hypotheses = ([pairs[row][side].replace("</s>", "") for row in rows] for side in (0, 1))
        inputs = tokenizer(
            premises, hypotheses, truncation=True, max_length=MAX_TOKENS, padding=True, return_tensors="pt"
        )
        logits[rows] = model(**inputs).logits.float()
    return logits


BASELINES = {baseline.__name__: baseline for baseline in (length, cosine, tfidf, setfit, bart)}
