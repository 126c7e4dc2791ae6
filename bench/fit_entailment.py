"""Adapt an entailment model to tell a replaced fact from a look-alike. Needs PyTorch."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from zlib import crc32

import torch
from torch import Tensor

from bench import data, pairs
from bench.adapting import BATCH, Adapted, Deberta, Roberta, Weights
from bench.pairs import Pair
from ebbing.encoders.entailment import RELATIONS, Arbiter, Judge

_SMOOTHING = 0.04


class Plan(NamedTuple):
    """How one model is fitted."""

    runs_as: type[Judge]
    fits_as: type[Adapted]
    epochs: int
    rate: float
    strangers: int  # pairs on other subjects, drawn anew for each epoch
    with_contrasts: bool


PLANS = {
    "judge": Plan(Judge, Roberta, 2, 8e-4, 3_500, with_contrasts=False),
    "arbiter": Plan(Arbiter, Deberta, 1, 7e-4, 1_500, with_contrasts=True),
}


def _judged(
    plan: Plan, model: Adapted, found: Sequence[Pair], dropout: float
) -> Iterator[tuple[list[Pair], Tensor, Tensor]]:
    """Yield batches with their logits, and each pair's chance of a right relation."""
    rows = [plan.runs_as.tokens(model.tokenizer, *pair[:2]) for pair in found]
    for numbers, ids in model.batches(rows):
        own, logits = [found[number] for number in numbers], model.logits(ids, dropout)[0]
        right = torch.tensor([[name in pair.right for name in RELATIONS] for pair in own])
        yield own, logits, (logits.softmax(dim=1) * right).sum(dim=1)


@torch.no_grad()
def report(plan: Plan, model: Adapted, found: Sequence[Pair]) -> None:
    """Print how often pairs that were left out of the fit get a right relation."""
    right = defaultdict(list)
    for own, _, chances in _judged(plan, model, found, 0):
        for pair, chance in zip(own, chances.tolist(), strict=True):
            right[f"{pair.source}: {pair.right[0]}"].append(chance > 0.5)
    print({name: round(mean(own), 3) for name, own in sorted(right.items())}, flush=True)


def is_left_out(pair: Pair) -> bool:
    """Tell whether a pair belongs to the few that show how the fit goes."""
    return crc32(pair.first.encode()) % 30 == 0


def fit(plan: Plan, folder: Path, work: Path) -> None:
    """Write the adapter."""

    def four_relations(published: Weights) -> Weights:
        names = (f"{plan.fits_as.head}.{part}" for part in ("weight", "bias"))
        return {name: published[name][[2, 1, 0, 0]] / 2 for name in names}  # 0 is contradiction

    model = plan.fits_as(work, four_relations)
    written = pairs.changes()
    if plan.with_contrasts:  # in place of the plainer pairs, which it hardly needs
        written = random.sample(written, len(written) // 2) + pairs.contrasts() + pairs.talk()
    written += pairs.claims() + pairs.announced()[::3]
    chat = list(pairs.chat(data.read_cases(folder / "longmemeval")[20:28], work))
    for epoch in range(plan.epochs):
        drawn = random.sample(chat, 500) + pairs.strangers(pairs.changes(), plan.strangers, work)
        fitted = [pairs.as_typed(pair) for pair in written + drawn if not is_left_out(pair)]
        for step, (_, logits, right) in enumerate(_judged(plan, model, fitted, 0.1)):
            # Some weight goes to every relation, so that a chance near 1 has to be earned.
            loss = -(right + 1e-4).log().mean() - _SMOOTHING * logits.log_softmax(dim=1).mean()
            done = (epoch + step * BATCH / len(fitted)) / plan.epochs
            model.step(loss, plan.rate, done)
            print(f"{done:.1%}: loss {loss.item():.2f}", end="\r", flush=True)
        report(plan, model, [pair for pair in written + drawn if is_left_out(pair)])
    model.save(plan.runs_as.adapter)


def main() -> None:
    """Fit the model that is named."""
    parser = data.parser(__doc__)
    parser.add_argument("model", choices=PLANS)
    arguments = parser.parse_args()
    fit(PLANS[arguments.model], arguments.data, arguments.work)


if __name__ == "__main__":
    main()
