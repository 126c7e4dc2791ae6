"""Fitting low-rank differences to an entailment model's published weights. Needs PyTorch."""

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
_HEADS = 12


class Adapted:
    """A model with a trainable difference beside each matrix of its upper layers."""

    model: files.Model
    layers: int
    frozen: int  # the lower layers, which get no difference
    rank: int
    padding: int
    head: str  # the name of its last matrix
    epsilon: float

    def __init__(self, work: Path, heads: Callable[[Weights], Weights]) -> None:
        random.seed(0)
        torch.manual_seed(0)
        folder = files.fetch(self.model, Home(work), Settings())
        self.tokenizer = Tokenizer.from_file(str(folder / self.model.tokenizer)).compile()
        self.published = published = load_file(folder / self.model.graph)
        self.fitted = heads(published)
        for name, matrix in published.items():
            layer = re.search(r"\.layer\.(\d+)", name)
            if layer and int(layer[1]) >= self.frozen and matrix.ndim == 2:
                outputs, inputs = matrix.shape
                self.fitted[f"{name}.down"] = torch.randn(self.rank, inputs) / inputs**0.5
                self.fitted[f"{name}.up"] = torch.zeros(outputs, self.rank)
        for tensor in self.fitted.values():
            tensor.requires_grad_()
        self._optimizer = torch.optim.AdamW(self.fitted.values(), weight_decay=0.01)

    def _linear(self, name: str, values: Tensor) -> Tensor:
        weight, bias = (
            self.fitted.get(key, self.published.get(key))
            for key in (f"{name}.weight", f"{name}.bias")
        )
        if f"{name}.weight.up" not in self.fitted:
            return functional.linear(values, weight, bias)
        down, up = (self.fitted[f"{name}.weight.{part}"] for part in ("down", "up"))
        return functional.linear(values, weight, bias) + values @ down.T @ up.T

    def _by_head(self, name: str, values: Tensor) -> Tensor:
        return self._linear(name, values).unflatten(2, (_HEADS, -1)).transpose(1, 2)

    def _norm(self, name: str, values: Tensor) -> Tensor:
        weight, bias = (self.published[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(values, weight.shape, weight, bias, self.epsilon)

    def _after_attention(self, layer: str, asking: Tensor, mixed: Tensor, dropout: float) -> Tensor:
        mixed = self._linear(f"{layer}.attention.output.dense", mixed.transpose(1, 2).flatten(2))
        state = self._norm(f"{layer}.attention.output", asking + functional.dropout(mixed, dropout))
        wide = functional.gelu(self._linear(f"{layer}.intermediate.dense", state))
        narrow = functional.dropout(self._linear(f"{layer}.output.dense", wide), dropout)
        return self._norm(f"{layer}.output", state + narrow)

    def logits(self, ids: Tensor, dropout: float = 0) -> tuple[Tensor, Tensor | None]:
        """Return logits for each row of tokens and, if the model has tags, for each token."""
        raise NotImplementedError

    def batches(self, rows: Sequence[list[int]]) -> Iterator[tuple[list[int], Tensor]]:
        """Yield the numbers of rows of like length, with their tokens, in random order."""
        ordered = sorted(range(len(rows)), key=lambda n: len(rows[n]) + 3 * random.random())
        starts = range(0, len(ordered), BATCH)
        for start in random.sample(starts, len(starts)):
            own = ordered[start : start + BATCH]
            tokens = [torch.tensor(rows[number]) for number in own]
            yield own, torch.nn.utils.rnn.pad_sequence(tokens, True, self.padding)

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


class Roberta(Adapted):
    """The small model."""

    model, head, epsilon = files.ENTAILMENT_MODEL, "classifier.out_proj", 1e-5
    layers, frozen, rank, padding = 6, 2, 16, 1

    def logits(self, ids: Tensor, dropout: float = 0) -> tuple[Tensor, Tensor | None]:
        """Positions are added to the tokens."""
        has_tags = "tags.weight" in self.fitted
        table = {
            kind: self.published[f"roberta.embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        }
        state = table["word"][ids] + table["position"][2 : 2 + ids.shape[1]] + table["token_type"]
        state, mask = self._norm("roberta.embeddings", state), (ids != self.padding)[:, None, None]
        for number in range(self.layers):
            layer = f"roberta.encoder.layer.{number}"
            asking = state[:, :1] if number == self.layers - 1 and not has_tags else state
            query, key, value = (
                self._by_head(f"{layer}.attention.self.{part}", source)
                for part, source in (("query", asking), ("key", state), ("value", state))
            )
            mixed = functional.scaled_dot_product_attention(query, key, value, mask)
            state = self._after_attention(layer, asking, mixed, dropout)
        classes = self._linear(self.head, self._linear("classifier.dense", state[:, 0]).tanh())
        return classes, self._linear("tags", state) if has_tags else None


class Deberta(Adapted):
    """The large model. It reads at most 128 tokens, within which no distances share a vector."""

    model, head, epsilon = files.ARBITER_MODEL, "classifier", 1e-7
    layers, frozen, rank, padding = 12, 4, 8, 0

    def logits(self, ids: Tensor, dropout: float = 0) -> tuple[Tensor, Tensor | None]:
        """Each layer attends by content, and by the distance between two tokens."""
        count, words = ids.shape[1], self.published["deberta.embeddings.word_embeddings.weight"]
        state = self._norm("deberta.embeddings", words[ids])
        distances = self.published["deberta.encoder.rel_embeddings.weight"]
        distances = self._norm("deberta.encoder", distances[None, 257 - count : 256 + count])
        own, other = torch.arange(count)[:, None], torch.arange(count)
        apart, padded = own - other + count - 1, (ids == self.padding)[:, None, None]
        for number in range(self.layers):
            layer, asked = f"deberta.encoder.layer.{number}", 1 if number == 11 else count
            query, key, value, far_query, far_key = (
                self._by_head(f"{layer}.attention.self.{part}_proj", source)
                for part, source in zip(
                    ("query", "key", "value", "query", "key"),
                    (state[:, :asked], state, state, distances, distances),
                    strict=True,
                )
            )
            scores = query @ key.mT + (query @ far_key.mT)[:, :, own[:asked], apart[:asked]]
            scores = scores + (key @ far_query.mT)[:, :, other, apart[:asked]]
            shares = (scores / (3 * key.shape[-1]) ** 0.5).masked_fill(padded, -1e9).softmax(-1)
            state = self._after_attention(layer, state[:, :asked], shares @ value, dropout)
        pooled = functional.gelu(self._linear("pooler.dense", state[:, 0]))
        return self._linear(self.head, pooled), None
