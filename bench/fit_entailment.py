"""Adapt the entailment model to tell a replaced fact from a look-alike. Needs PyTorch.

It fits low-rank differences to the published weights, and a last layer with four relations.
"""

import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from zlib import crc32

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from bench import data, pairs
from bench.pairs import Pair
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.encoders import files
from ebbing.encoders.entailment import ADAPTER, RELATIONS, pair_tokens

_RANK, _EPOCHS, _BATCH, _RATE, _HEADS, _LAYERS = 16, 2, 24, 8e-4, 12, 6
_PADDING, _SMOOTHING = 1, 0.04


class Adapted:
    """RoBERTa with a trainable difference beside each matrix of its upper four layers."""

    def __init__(self, published: dict[str, Tensor]) -> None:
        self.published, self.fitted = published, {}
        for name, matrix in published.items():
            if re.search(r"\.layer\.[2-5]", name) and matrix.ndim == 2:
                outputs, inputs = matrix.shape
                self.fitted[f"{name}.down"] = torch.randn(_RANK, inputs) / inputs**0.5
                self.fitted[f"{name}.up"] = torch.zeros(outputs, _RANK)
        for name in ("classifier.out_proj.weight", "classifier.out_proj.bias"):
            self.fitted[name] = published[name][[2, 1, 0, 0]] / 2  # neutral, entails, contradicts
        for tensor in self.fitted.values():
            tensor.requires_grad_()

    def _linear(self, name: str, values: Tensor) -> Tensor:
        weight, bias = (self.published[f"{name}.{part}"] for part in ("weight", "bias"))
        if f"{name}.weight.up" not in self.fitted:
            return functional.linear(values, weight, bias)
        down, up = (self.fitted[f"{name}.weight.{part}"] for part in ("down", "up"))
        return functional.linear(values, weight, bias) + values @ down.T @ up.T

    def _norm(self, name: str, values: Tensor) -> Tensor:
        weight, bias = (self.published[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(values, weight.shape, weight, bias)

    def logits(self, ids: Tensor, dropout: float = 0) -> Tensor:
        """Return the four relations' logits for each row of tokens."""
        table = {
            kind: self.published[f"roberta.embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        }
        state = table["word"][ids] + table["position"][2 : 2 + ids.shape[1]] + table["token_type"]
        state, mask = self._norm("roberta.embeddings", state), (ids != _PADDING)[:, None, None]
        for number in range(_LAYERS):
            layer = f"roberta.encoder.layer.{number}"
            asking = state[:, :1] if number == _LAYERS - 1 else state  # only the first is read
            query, key, value = (
                self._linear(f"{layer}.attention.self.{part}", source)
                .unflatten(2, (_HEADS, -1))
                .transpose(1, 2)
                for part, source in (("query", asking), ("key", state), ("value", state))
            )
            mixed = functional.scaled_dot_product_attention(query, key, value, mask)
            mixed = self._linear(
                f"{layer}.attention.output.dense", mixed.transpose(1, 2).flatten(2)
            )
            mixed = functional.dropout(mixed, dropout)
            state = self._norm(f"{layer}.attention.output", asking + mixed)
            wide = functional.gelu(self._linear(f"{layer}.intermediate.dense", state))
            narrow = functional.dropout(self._linear(f"{layer}.output.dense", wide), dropout)
            state = self._norm(f"{layer}.output", state + narrow)
        dense = (self.published[f"classifier.dense.{part}"] for part in ("weight", "bias"))
        last = (self.fitted[f"classifier.out_proj.{part}"] for part in ("weight", "bias"))
        return functional.linear(functional.linear(state[:, 0], *dense).tanh(), *last)


def batches(found: Sequence[Pair], tokenizer: Tokenizer) -> Iterator[tuple[list[Pair], Tensor]]:
    """Yield pairs of like length with their tokens, in random order."""
    tokens = {pair: pair_tokens(tokenizer, pair.first, pair.later) for pair in found}
    ordered = sorted(found, key=lambda pair: len(tokens[pair]) + 3 * random.random())
    starts = range(0, len(ordered), _BATCH)
    for start in random.sample(starts, len(starts)):
        own = ordered[start : start + _BATCH]
        rows = [torch.tensor(tokens[pair]) for pair in own]
        yield own, torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=_PADDING)


def _chance_of_right(own: Sequence[Pair], logits: Tensor) -> Tensor:
    right = torch.tensor([[name in pair.right for name in RELATIONS] for pair in own])
    return (logits.softmax(dim=1) * right).sum(dim=1)


def _loss(own: Sequence[Pair], logits: Tensor) -> Tensor:
    """Some weight goes to every relation, so that a chance near 1 has to be earned."""
    right = (_chance_of_right(own, logits) + 1e-4).log().mean()
    return -right - _SMOOTHING * logits.log_softmax(dim=1).mean()


def report(model: Adapted, found: Sequence[Pair], tokenizer: Tokenizer) -> None:
    """Print how often pairs that were left out of the fit get a right relation."""
    right = defaultdict(list)
    with torch.no_grad():
        for own, ids in batches(found, tokenizer):
            for pair, chance in zip(own, _chance_of_right(own, model.logits(ids)), strict=True):
                right[f"{pair.source}: {pair.right[0]}"].append(bool(chance > 0.5))
    shares = {name: round(float(np.mean(own)), 3) for name, own in sorted(right.items())}
    print(time.strftime("%T"), shares, flush=True)


def is_left_out(pair: Pair) -> bool:
    """Tell whether a pair belongs to the few that show how the fit goes."""
    return crc32(pair.first.encode()) % 30 == 0


def main() -> None:
    """Write the adapter."""
    arguments = data.parser(__doc__).parse_args()
    random.seed(0)
    torch.manual_seed(0)
    folder = files.fetch(files.ENTAILMENT_MODEL, Home(arguments.work), Settings())
    model = Adapted(load_file(folder / files.ENTAILMENT_MODEL.graph))
    tokenizer = Tokenizer.from_file(str(folder / files.ENTAILMENT_MODEL.tokenizer)).compile()
    written = pairs.changes() + pairs.claims() + pairs.announced()[::3]
    chat = list(pairs.chat(data.read_cases(arguments.data / "longmemeval")[20:28], arguments.work))
    optimizer = torch.optim.AdamW(model.fitted.values(), lr=_RATE, weight_decay=0.01)
    for epoch in range(_EPOCHS):
        drawn = random.sample(chat, 500) + pairs.strangers(pairs.changes(), 3_500, arguments.work)
        fitted = [pair for pair in written + drawn if not is_left_out(pair)]
        fitted = [pairs.as_typed(pair) for pair in fitted]
        for step, (own, ids) in enumerate(batches(fitted, tokenizer)):
            done = (epoch + step * _BATCH / len(fitted)) / _EPOCHS
            optimizer.param_groups[0]["lr"] = _RATE * min(done * 25 + 0.01, 1 - done)
            optimizer.zero_grad()
            _loss(own, model.logits(ids, 0.1)).backward()
            torch.nn.utils.clip_grad_norm_(model.fitted.values(), 1)
            optimizer.step()
        report(model, [pair for pair in written + drawn if is_left_out(pair)], tokenizer)
        arrays = {name: each.detach().half().numpy() for name, each in model.fitted.items()}
        np.savez_compressed(ADAPTER, **arrays)


if __name__ == "__main__":
    main()
