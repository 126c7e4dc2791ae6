"""Whether real documents are read whole, and memory while thousands of mixed files go in."""

import os
import shutil
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from bench import data
from bench.data import Json
from bench.stores import fresh
from ebbing import Memory

_FORMS = {
    "txt": "{0}\n\n{1}\n",
    "md": "# Notes\n\n{0}\n\n## More\n\n{1}\n",
    "csv": 'number;note\n1;"{0}"\n2;"{1}"\n',
    "html": "<h1>Notes</h1><p>{0}</p><p>{1}</p>",
    "py": 'def first():\n    """{0}"""\n\n\ndef second():\n    """{1}"""\n',
    "tex": "\\section{{Notes}}\n{0}\n\n{1}\n",
    "rst": "Notes\n=====\n\n{0}\n\n{1}\n",
}


def phrases(arguments: Json) -> None:
    """Each listed phrase must be in a passage of its file, among the first ten hits for it."""
    folder = arguments["data"] / "documents"
    lines = data.read_lines(folder / "manifest.jsonl")
    with fresh() as home, Memory(home) as memory:
        memory.ingest(folder / "files")
        found = sum(
            any(
                hit.source.endswith(line["file"]) and line["phrase"] in " ".join(hit.text.split())
                for hit in memory.recall(line["phrase"]).hits
            )
            for line in lines
        )
    print(f"Documents: {found} of {len(lines)} phrases found")


def _peak(folder: Path, home: Path) -> tuple[float, float]:
    """Return the seconds and the peak resident MB of one `ebbing ingest`."""
    command, began = [sys.executable, "-m", "ebbing", "ingest", folder, "--home", home], time.time()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.time() - began, usage.ru_maxrss * 1024 / 1e6


def memory_use(arguments: Json) -> None:
    """One file in ten is a copy of a real PDF, Office, RTF or EPUB file; the others hold chat."""
    real = cycle(sorted((arguments["data"] / "documents" / "files").iterdir()))
    turns = data.background(
        data.user_turns_only(data.read_cases(arguments["data"] / "longmemeval"))
    )
    said = (" ".join(turn["text"].split()[:30]).replace('"', "'") for turn in turns)
    for count in arguments["counts"]:
        with fresh() as folder:
            for number, (extension, form) in enumerate(islice(cycle(_FORMS.items()), count)):
                (own := folder / "files" / str(number // 100)).mkdir(parents=True, exist_ok=True)
                if number % 10:
                    (own / f"{number}.{extension}").write_text(form.format(next(said), next(said)))
                else:
                    shutil.copy(source := next(real), own / f"{number}{source.suffix}")
            (seconds, peak), (again, _) = (
                _peak(folder / "files", folder / "home") for _ in range(2)
            )
        print(f"{count:,} files: {seconds:.0f} s, at most {peak:.0f} MB; unchanged {again:.1f} s")


def main() -> None:
    """Print each part's figures."""
    parser = data.parser(__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[500, 5_000], help="of files")
    data.run_parts(parser, {"phrases": phrases, "memory": memory_use})


if __name__ == "__main__":
    main()
