"""Fit the map from a task's vector to that of the memory it needs."""

import numpy as np
from scipy.special import softmax

from bench import data
from bench.stores import embed
from ebbing.recall import association
from ebbing.store.vectors import quantize
from ebbing.text import chunks

_SHARPNESS, _PENALTY, _STEP, _MOMENTUM, _STEPS = 15, 160, 4e-4, 0.8, 40


def fit_linear(tasks: np.ndarray, memories: np.ndarray, chatter: np.ndarray) -> np.ndarray:
    """Move each task toward its own memory, and away from the others and from ordinary chat."""
    rivals = np.concatenate([memories, chatter])
    linear = np.zeros((tasks.shape[1],) * 2, np.float32)
    velocity = np.zeros_like(linear)
    for _ in range(_STEPS):
        chances = softmax(_SHARPNESS * (tasks + tasks @ linear) @ rivals.T, axis=1)
        slope = _SHARPNESS * tasks.T @ (chances @ rivals - memories) + _PENALTY * linear
        velocity = _MOMENTUM * velocity + slope
        linear -= _STEP * velocity
    return linear


def main() -> None:
    """Write the map and the examples' vectors."""
    arguments = data.parser(__doc__).parse_args()
    memories, tasks = (
        embed(arguments.work, side) for side in zip(*data.associations(), strict=True)
    )
    # Chats that neither the gate's fitting nor the held-out figures use as a background.
    chats = data.user_turns_only(data.read_cases(arguments.data / "longmemeval")[20:26])
    texts = [turn["text"] for turn in data.background(chats)]
    chatter = embed(
        arguments.work, [t[start:stop] for t in texts for start, stop in chunks.parts(t)]
    )
    np.savez_compressed(
        association.FILE,
        linear=fit_linear(tasks, memories, chatter).astype(np.float16),
        mean_memory=memories.mean(axis=0),
        tasks=quantize(tasks),
        memories=quantize(memories),
    )


if __name__ == "__main__":
    main()
