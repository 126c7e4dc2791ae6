"""Adapt the entailment model to tell a replaced fact from a look-alike. Needs PyTorch."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mean
from zlib import crc32

import torch
from torch import Tensor

from bench import data, pairs
from bench.adapting import BATCH, Adapted, Weights, batches
from bench.pairs import Pair
from ebbing.encoders.entailment import RELATIONS, Judge, pair_tokens

_EPOCHS, _RATE, _SMOOTHING = 2, 8e-4, 0.04


def _four_relations(published: Weights) -> Weights:
    names = ("classifier.out_proj.weight", "classifier.out_proj.bias")
    return {name: published[name][[2, 1, 0, 0]] / 2 for name in names}  # 0 is contradiction


def _judged(
    model: Adapted, found: Sequence[Pair], dropout: float
) -> Iterator[tuple[list[Pair], Tensor, Tensor]]:
    """Yield batches with their logits, and each pair's chance of a right relation."""
    for numbers, ids in batches([pair_tokens(model.tokenizer, *pair[:2]) for pair in found]):
        own, logits = [found[number] for number in numbers], model.logits(ids, dropout)[0]
        right = torch.tensor([[name in pair.right for name in RELATIONS] for pair in own])
        yield own, logits, (logits.softmax(dim=1) * right).sum(dim=1)


@torch.no_grad()
def report(model: Adapted, found: Sequence[Pair]) -> None:
    """Print how often pairs that were left out of the fit get a right relation."""
    right = defaultdict(list)
    for own, _, chances in _judged(model, found, 0):
        for pair, chance in zip(own, chances.tolist(), strict=True):
            right[f"{pair.source}: {pair.right[0]}"].append(chance > 0.5)
    print({name: round(mean(own), 3) for name, own in sorted(right.items())}, flush=True)


def is_left_out(pair: Pair) -> bool:
    """Tell whether a pair belongs to the few that show how the fit goes."""
    return crc32(pair.first.encode()) % 30 == 0


def main() -> None:
    """Write the adapter."""
    arguments = data.parser(__doc__).parse_args()
    model = Adapted(arguments.work, _four_relations)
    written = pairs.changes() + pairs.claims() + pairs.announced()[::3]
    chat = list(pairs.chat(data.read_cases(arguments.data / "longmemeval")[20:28], arguments.work))
    for epoch in range(_EPOCHS):
        drawn = random.sample(chat, 500) + pairs.strangers(pairs.changes(), 3_500, arguments.work)
        fitted = [pair for pair in written + drawn if not is_left_out(pair)]
        fitted = [pairs.as_typed(pair) for pair in fitted]
        for step, (_, logits, right) in enumerate(_judged(model, fitted, 0.1)):
            # Some weight goes to every relation, so that a chance near 1 has to be earned.
            loss = -(right + 1e-4).log().mean() - _SMOOTHING * logits.log_softmax(dim=1).mean()
            model.step(loss, _RATE, (epoch + step * BATCH / len(fitted)) / _EPOCHS)
        report(model, [pair for pair in written + drawn if is_left_out(pair)])
    model.save(Judge.adapter)


if __name__ == "__main__":
    main()
