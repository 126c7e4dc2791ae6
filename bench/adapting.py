"""Fitting low-rank differences to the entailment model's published weights. Needs PyTorch."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.encoders import files

Weights = dict[str, Tensor]
BATCH = 24
_RANK, _HEADS, _LAYERS, _PADDING = 16, 12, 6, 1


class Adapted:
    """RoBERTa with a trainable difference beside each matrix of its upper four layers."""

    def __init__(self, work: Path, heads: Callable[[Weights], Weights]) -> None:
        random.seed(0)
        torch.manual_seed(0)
        model = files.ENTAILMENT_MODEL
        folder = files.fetch(model, Home(work), Settings())
        self.tokenizer = Tokenizer.from_file(str(folder / model.tokenizer)).compile()
        self.published = published = load_file(folder / model.graph)
        self.fitted = heads(published)
        for name, matrix in published.items():
            if re.search(r"\.layer\.[2-5]", name) and matrix.ndim == 2:
                outputs, inputs = matrix.shape
                self.fitted[f"{name}.down"] = torch.randn(_RANK, inputs) / inputs**0.5
                self.fitted[f"{name}.up"] = torch.zeros(outputs, _RANK)
        for tensor in self.fitted.values():
            tensor.requires_grad_()
        self._optimizer = torch.optim.AdamW(self.fitted.values(), weight_decay=0.01)

    def _linear(self, name: str, values: Tensor) -> Tensor:
        weight, bias = (self.published[f"{name}.{part}"] for part in ("weight", "bias"))
        if f"{name}.weight.up" not in self.fitted:
            return functional.linear(values, weight, bias)
        down, up = (self.fitted[f"{name}.weight.{part}"] for part in ("down", "up"))
        return functional.linear(values, weight, bias) + values @ down.T @ up.T

    def _norm(self, name: str, values: Tensor) -> Tensor:
        weight, bias = (self.published[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(values, weight.shape, weight, bias)

    def logits(self, ids: Tensor, dropout: float = 0) -> tuple[Tensor, Tensor | None]:
        """Return logits for each row of tokens and, if the model has tags, for each token."""
        tags = [self.fitted[name] for name in ("tags.weight", "tags.bias") if name in self.fitted]
        table = {
            kind: self.published[f"roberta.embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        }
        state = table["word"][ids] + table["position"][2 : 2 + ids.shape[1]] + table["token_type"]
        state, mask = self._norm("roberta.embeddings", state), (ids != _PADDING)[:, None, None]
        for number in range(_LAYERS):
            layer = f"roberta.encoder.layer.{number}"
            asking = state[:, :1] if number == _LAYERS - 1 and not tags else state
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
        classes = functional.linear(functional.linear(state[:, 0], *dense).tanh(), *last)
        return classes, functional.linear(state, *tags) if tags else None

    def step(self, loss: Tensor, rate: float, done: float) -> None:
        """Learn from one batch, when a share `done` of the whole fit has passed."""
        self._optimizer.param_groups[0]["lr"] = rate * min(done * 25 + 0.01, 1 - done)
        self._optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.fitted.values(), 1)
        self._optimizer.step()

    def save(self, path: Path) -> None:
        """Write the adapter."""
        np.savez_compressed(path, **{k: v.detach().half().numpy() for k, v in self.fitted.items()})


def batches(rows: Sequence[list[int]]) -> Iterator[tuple[list[int], Tensor]]:
    """Yield the numbers of rows of like length, with their tokens, in random order."""
    ordered = sorted(range(len(rows)), key=lambda number: len(rows[number]) + 3 * random.random())
    starts = range(0, len(ordered), BATCH)
    for start in random.sample(starts, len(starts)):
        own = ordered[start : start + BATCH]
        tokens = [torch.tensor(rows[number]) for number in own]
        yield own, torch.nn.utils.rnn.pad_sequence(tokens, batch_first=True, padding_value=_PADDING)
