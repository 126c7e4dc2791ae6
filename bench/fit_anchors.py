"""Write the sentences by which another model is aligned, with the default model's vectors."""

import random

import numpy as np

from bench import data
from bench.stores import embed
from ebbing.encoders import alignment


def main() -> None:
    """Draw from each kind of text that a probe has to tell apart."""
    arguments, draw, lines = (
        data.parser(__doc__).parse_args(),
        random.Random(0),
        data.associations(),
    )
    felt = (data.SETS / "affect-training.tsv").read_text("utf-8").splitlines()
    texts = draw.sample([line[0] for line in lines], 900) + draw.sample(
        [line[1] for line in lines], 900
    )
    texts += draw.sample(data.self_contained(), 500) + data.small_talk()[80:200]
    texts += draw.sample([max(line.split("\t"), key=len) for line in felt], 300)
    texts = list(dict.fromkeys(draw.sample(texts, len(texts))))
    np.savez_compressed(
        alignment.ANCHORS,
        texts=np.frombuffer("\n".join(texts).encode(), np.uint8),
        vectors=(embed(arguments.work, texts) * 100).round().astype(np.int8),
    )


if __name__ == "__main__":
    main()
