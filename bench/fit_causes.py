"""Adapt the entailment model to tag causes and effects. Needs PyTorch."""

import random
import re

import torch
from torch import Tensor
from torch.nn import functional

from bench import causal, data
from bench.adapting import BATCH, Roberta, Weights
from bench.causal import Sentence
from ebbing.encoders.causes import KINDS, CauseReader, sentence_tokens
from ebbing.text.statements import statements

_EPOCHS, _RATE, _OTHERS, _CHAT = 5, 1e-3, 1_500, 300
_BESIDE = 3  # words on each side of a noun that may belong to its span
_MAY_STATE_A_CAUSE = re.compile(r"caus|\b(?:so|since|after|when\w*|due|thanks|help\w*|ma[kd]\w+)\b")


def _heads(_: Weights) -> Weights:
    return {
        f"{name}.{part}": 0.02 * torch.randn(shape)
        for name in ("classifier.out_proj", "tags")
        for part, shape in (("weight", (3, 768)), ("bias", (3,)))
    }


def _tag_loss(sentence: Sentence, words: list[tuple[int, int]], logits: Tensor) -> Tensor:
    """Near a marked noun, a word may be in its span or not; further off, it rather is not."""
    allowed, weights = torch.zeros(len(words), 3), torch.ones(len(words))
    allowed[:, 0] = 1
    weights *= 0.3 if sentence.nouns_only else 1
    spans = {1: sentence.cause, 2: sentence.effect}
    inside = {
        tag: [n for n, (a, b) in enumerate(words) if a < span[1] and span[0] < b]
        for tag, span in spans.items()
    }
    for tag, own in inside.items() if sentence.nouns_only else ():
        allowed[max(min(own, default=0) - _BESIDE, 0) : max(own, default=0) + _BESIDE + 1, tag] = 1
    for tag, own in inside.items():
        allowed[own], weights[own] = torch.eye(3)[tag], 3 if sentence.nouns_only else 1
    chances = (logits.softmax(dim=1) * allowed).sum(dim=1)
    return -(weights * (chances + 1e-5).log()).sum() / 8


def _as_typed(sentence: Sentence) -> Sentence:
    text = sentence.text.rstrip(".") if random.random() < 0.3 else sentence.text
    return sentence._replace(text=text.lower() if random.random() < 0.08 else text)


def main() -> None:
    """Write the adapter."""
    arguments = data.parser(__doc__).parse_args()
    model = Roberta(arguments.work, _heads)
    public = causal.as_sentences(causal.semeval(arguments.data, held_out=False))
    always = causal.written() + [each for each in public if each.cause]
    others = [each for each in public if not each.cause]
    chat = [
        Sentence(text, "none")
        for case in data.user_turns_only(data.read_cases(arguments.data / "longmemeval")[20:28])
        for turn in case.turns
        for span in statements(turn["text"])[:4]
        if not _MAY_STATE_A_CAUSE.search(text := turn["text"][slice(*span)])
    ]
    for epoch in range(_EPOCHS):
        fitted = always + random.sample(others, _OTHERS) + random.sample(chat, _CHAT)
        inputs = [sentence_tokens(model.tokenizer, _as_typed(each).text) for each in fitted]
        for step, (numbers, ids) in enumerate(model.batches([each[0] for each in inputs])):
            kinds, tags = model.logits(ids, 0.1)
            truth = torch.tensor([KINDS.index(fitted[number].kind) for number in numbers])
            loss = functional.cross_entropy(kinds, truth, label_smoothing=0.02)
            for number, own in zip(numbers, tags, strict=True):
                if fitted[number].cause and fitted[number].effect:
                    _, words, firsts = inputs[number]
                    loss = loss + _tag_loss(fitted[number], words, own[firsts]) / len(numbers)
            model.step(loss, _RATE, (epoch + step * BATCH / len(fitted)) / _EPOCHS)
        print(f"epoch {epoch + 1} of {_EPOCHS}", flush=True)
        model.save(CauseReader.adapter)


if __name__ == "__main__":
    main()
