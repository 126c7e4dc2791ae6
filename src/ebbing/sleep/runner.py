"""Running the steps. Each keeps its own place, so a sleep can be cut off and begun again."""

from collections import Counter
from collections.abc import Callable, Mapping

from ebbing.core.errors import ModelError
from ebbing.core.knowledge import Slept
from ebbing.core.system import file_lock
from ebbing.engine.context import Context
from ebbing.sleep import offering, revising, upkeep
from ebbing.sleep.backlog import Advance

# A step returns counts by the names of `Slept`, or raises ModelError to be skipped.
Step = Callable[[Context, Advance], Mapping[str, int]]
STEPS: dict[str, Step] = {
    "mirror": upkeep.mirror_files,
    "expire": upkeep.destroy_expired,
    "embed": upkeep.fill_in_vectors,
    "revise": revising.revise,
    "offer": offering.offer_preferences,
}


def sleep(context: Context, progress: Callable[[str, int, int], None] | None = None) -> Slept:
    """Run every step over all of the user's projects. A second sleep waits for the first."""
    context = context.calling_as(agent="sleep", write_id=None)
    counts, skipped = Counter[str](), []
    with file_lock(context.engine.home.run / "sleep.lock"):
        for name, step in STEPS.items():

            def advance(done: int, total: int, name: str = name) -> None:
                if progress:
                    progress(name, done, total)

            try:
                counts.update(step(context, advance))
            except ModelError:
                skipped.append(name)
    context.engine.usage.note("sleep")
    return Slept(**counts, skipped=tuple(skipped))
