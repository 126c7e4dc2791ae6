"""Reading a few records for their remedies now, as the next sleep would."""

from collections.abc import Sequence

from ebbing.core import settings
from ebbing.core.records import Record
from ebbing.engine.context import Context
from ebbing.intake import deriving
from ebbing.sleep.extracting import _confidence, _lessons, _readings, _worth_reading
from ebbing.sleep.remedies import action
from ebbing.store.vocabulary import ACTION
from ebbing.text.lessons import says_it_worked

_TELLING = ("turn", "note", "experience", "summary")


def learn_actions(context: Context, records: Sequence[Record]) -> None:
    """Store the actions that they tell of. Sleep gives them the same ids, so none is doubled."""
    no_llm = {settings.variable("llm_daily_calls"): "0"}  # a write must not wait for one
    context = context.calling_as(overrides={**context.caller.overrides, **no_llm})
    said = [s for record in records if record.kind in _TELLING for s in _worth_reading(record)]
    if not said or context.embedder() is None or (reader := context.cause_reader()) is None:
        return
    worked = [each for each in said if says_it_worked(each.text)]
    found = [a for each in worked for a in action(context, each, None, _confidence(each.record))]
    for statement, reading in _readings(context, reader, [s for s in said if s not in worked]):
        found += [each for each in _lessons(context, statement, reading) if each.kind == ACTION]
    if found:
        deriving.save(context, found)
