"""Recall in other languages, and packs and recall with other embedding models."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from bench import data
from bench.data import Json
from bench.stores import fresh
from ebbing import Memory, Turn


@contextmanager
def _with_model(model: str, work: Path) -> Iterator[Memory]:
    """Open an empty store that uses a model. Its alignment is kept from run to run."""
    with Memory(kept := work / "models" / model.replace("/", "--")) as memory:
        memory.models.reembed(model)
    with fresh() as folder, Memory(shutil.copytree(kept, folder / "home")) as memory:
        yield memory


def xquad(arguments: Json) -> None:
    """Each language's paragraphs as notes in one store, asked in that language and in English."""
    folder, own, across = arguments["data"] / "xquad", {}, {}
    for path in sorted(folder.glob("paragraphs.*.jsonl")):
        code, paragraphs = path.name.split(".")[1], data.read_lines(path)
        with _with_model("multilingual", arguments["work"]) as memory:
            ids = {each["id"]: memory.remember(each["text"]).id for each in paragraphs}
            for asked_in, figures in {"en": across, code: own}.items():
                figures[code] = mean(
                    ids[line["paragraph"]]
                    in [h.id for h in memory.recall(line["question"], limit=5).hits]
                    for line in data.read_lines(folder / f"questions.{asked_in}.jsonl")
                )
        print(
            f"XQuAD {code}, hit@5: {own[code]:.3f}; "
            f"asked in English {across.get(code, own[code]):.3f}",
            flush=True,
        )
    print(
        f"XQuAD: lowest {min(own.values()):.3f}; asked in English, mean {mean(across.values()):.3f}"
    )


def models(arguments: Json) -> None:
    """Packs in a store of 130 memories, and recall in one LoCoMo conversation."""
    lines = data.read_lines(data.SETS / "packs-held-out.jsonl")
    notes, chat = (
        next(data.memories_among(lines, [], 130)),
        data.read_cases(arguments["data"] / "locomo")[0],
    )
    for model in arguments["models"]:
        with _with_model(model, arguments["work"]) as memory:
            texts = {t["key"]: memory.capture([Turn(**t)])[0].text for t in notes.turns}
            packs = [
                (q, memory.pack(q["text"], now=q["now"]))
                for q in notes.questions
                if q["type"] != "not stored"
            ]
        brought = mean(texts[q["evidence"][0]] in pack for q, pack in packs if q["evidence"])
        silent = mean(not pack for q, pack in packs if not q["evidence"])
        with _with_model(model, arguments["work"]) as memory:
            stored = memory.capture([Turn(**turn) for turn in chat.turns])
            keys = {record.id: turn["key"] for record, turn in zip(stored, chat.turns, strict=True)}
            recall = mean(
                data.evidence_recall(
                    q, [keys[h.id] for h in memory.recall(q["text"], now=q["now"]).hits]
                )
                for q in chat.questions
            )
        print(
            f"{model}: brought {brought:.2f}, silent {silent:.2f}, recall@10 {recall:.3f}",
            flush=True,
        )


def main() -> None:
    """Print each part's figures."""
    parser = data.parser(__doc__)
    usual = ("default", "multilingual", "e5-small-v2", "all-mpnet-base-v2")
    parser.add_argument("--models", nargs="*", default=usual)
    data.run_parts(parser, {"xquad": xquad, "models": models})


if __name__ == "__main__":
    main()
