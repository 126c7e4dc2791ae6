"""Fit the networks that lead from a task's vector to the memory it needs. Needs PyTorch."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bench import data
from bench.stores import embed
from ebbing.recall import association
from ebbing.text import chunks

_WIDTH, _BATCH, _NOISE, _SHARPNESS = 384, 256, 0.02, 20
_GAIN = 20  # brings a unit vector's components to about 1


class Network(nn.Module):
    """One hidden layer. It starts out adding nothing."""

    def __init__(self, hidden: int, width: int, scale: float) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(_WIDTH, hidden), nn.Linear(hidden, width)
        self.dropout, self.scale = nn.Dropout(0.15), scale
        nn.init.zeros_(self.last.weight)

    def forward(self, vectors: Tensor) -> Tensor:
        """Run it."""
        return self.last(self.dropout(self.first(_GAIN * vectors).relu())) * self.scale

    def arrays(self, name: str) -> dict[str, Tensor]:
        """Return its weights as the product reads them."""
        return {
            f"{name}_in": _GAIN * self.first.weight.T,
            f"{name}_in_bias": self.first.bias,
            f"{name}_out": self.scale * self.last.weight.T,
            f"{name}_out_bias": self.scale * self.last.bias,
        }


def _noisy(vectors: Tensor) -> Tensor:
    return vectors + _NOISE * torch.randn_like(vectors)


def _some(vectors: Tensor, count: int) -> Tensor:
    return vectors[torch.randint(len(vectors), (count,))]


def _train(parameters: Iterable[Tensor], loss: Callable[[], Tensor], steps: int) -> None:
    optimizer = torch.optim.AdamW(parameters, lr=1e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / steps)
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        schedule.step()


def fit_needs(tasks: Tensor, theirs: Tensor, chatter: Tensor) -> dict[str, Tensor]:
    """Move each task toward its own memory, and away from the others and from ordinary chat."""
    need, implied = Network(512, _WIDTH, 1 / _GAIN), Network(256, _WIDTH, 1 / _GAIN)
    linear = torch.zeros(_WIDTH, _WIDTH, requires_grad=True)

    def loss() -> Tensor:
        batch = torch.randint(len(tasks), (_BATCH,))
        asked = _noisy(tasks[batch])
        rivals = _noisy(torch.cat([theirs[batch], _some(theirs, 256), _some(chatter, 512)]))
        needs = functional.normalize(asked + asked @ linear / 2 + need(asked))
        scores = _SHARPNESS * needs @ (rivals + implied(rivals)).T
        return functional.cross_entropy(scores, torch.arange(_BATCH))

    _train([linear, *need.parameters(), *implied.parameters()], loss, 6 * len(tasks) // _BATCH)
    return {"linear": linear / 2} | need.arrays("need") | implied.arrays("implied")


def fit_telling(name: str, these: Tensor, others: Tensor) -> dict[str, Tensor]:
    """Fit the log of the odds that a vector is one of these, and not of the others."""
    network, truth = Network(96, 1, 1), (torch.arange(_BATCH) < _BATCH // 2).float()

    def loss() -> Tensor:
        vectors = _noisy(torch.cat([_some(side, _BATCH // 2) for side in (these, others)]))
        return functional.binary_cross_entropy_with_logits(network(vectors)[:, 0], truth)

    _train(network.parameters(), loss, 1_000)
    return network.arrays(name)


def _parts(texts: Iterable[str], work: Path) -> Tensor:
    cut = [text[start:stop] for text in texts for start, stop in chunks.parts(text)]
    return torch.tensor(embed(work, cut))


def _coarse(vectors: Tensor) -> np.ndarray:
    """Four bits a component lose nothing here, and halve the file."""
    return (vectors * 2 * _GAIN).round().numpy().astype(np.int8)


def main() -> None:
    """Write the networks and the examples' vectors."""
    arguments, lines = data.parser(__doc__).parse_args(), data.associations()
    torch.manual_seed(0)
    memories = torch.tensor(embed(arguments.work, [line[0] for line in lines]))
    tasks = torch.tensor(embed(arguments.work, [task for line in lines for task in line[1:]]))
    memory_of = np.repeat(np.arange(len(lines)), [len(line) - 1 for line in lines])
    # Chats that neither the gate's fitting nor the held-out figures use as a background.
    chats = data.read_cases(arguments.data / "longmemeval")
    turns = data.background([*chats[20:23], *data.user_turns_only(chats[23:50])])
    chatter = _parts((turn["text"] for turn in turns), arguments.work)
    weights = fit_needs(tasks, memories[memory_of], chatter)
    weights |= fit_telling("lasting", _parts((line[0] for line in lines), arguments.work), chatter)
    self_contained = torch.tensor(embed(arguments.work, data.self_contained()))
    weights |= fit_telling("personal", tasks, self_contained)
    weights["mean_chatter"] = chatter.mean(dim=0)
    np.savez_compressed(
        association.FILE,
        **{name: array.detach().numpy().astype(np.float16) for name, array in weights.items()},
        tasks=_coarse(tasks),
        memories=_coarse(memories),
        self_contained=_coarse(self_contained),
        memory_of=memory_of.astype(np.int32),
    )


if __name__ == "__main__":
    main()
