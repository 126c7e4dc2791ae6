"""What memory says of a claim."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

import numpy as np

from ebbing.core import clock
from ebbing.core.errors import ModelError
from ebbing.core.knowledge import Checked, Evidence, Verdict
from ebbing.core.records import Hit, Record
from ebbing.core.trust import standing_of
from ebbing.encoders.embedder import Embedder
from ebbing.encoders.entailment import Panel, Relation
from ebbing.engine.context import Context
from ebbing.recall.retrieve import Wanted, recall
from ebbing.recall.scope import Scope
from ebbing.store.vocabulary import DERIVED
from ebbing.text.chunks import Span
from ebbing.text.statements import statements
from ebbing.text.terms import telling_terms, terms, wording

_RECORDS, _STATEMENTS, _MOST_CONSIDERED = 8, 6, 60
_NEAR = 0.25  # a cosine below which a statement is about something else
_SUPPORTS, _RESEMBLES, _OPPOSES, _REPLACES = 0.62, 0.13, 0.45, 0.55


@dataclass(frozen=True, slots=True)
class _Said:
    record: Record
    span: Span

    @property
    def text(self) -> str:
        return self.record.text[slice(*self.span)]

    @property
    def successor(self) -> str | None:
        start, stop = self.span
        within = (e for e in self.record.outdated if e.span[0] < stop and start < e.span[1])
        return self.record.replaced_by or next((each.replaced_by for each in within), None)

    def evidence(self, relation: Literal["supports", "contradicts", "replaces"]) -> Evidence:
        own: dict[str, Any] = {
            each.name: getattr(self.record, each.name) for each in fields(Record)
        }
        return Evidence(**own, relation=relation, span=self.span)


class _Judged(NamedTuple):
    """How a statement bears on a claim, each from 0 to about 1."""

    said: _Said
    supports: float
    resembles: float  # one of them may imply the other
    opposes: float


def check(context: Context, claim: str, now: datetime, scope: Scope) -> Checked:
    """Compare a claim with the statements nearest to it, replaced ones too."""
    judge, embedder = context.judge(), context.embedder()
    found = recall(context, claim, now, scope, Wanted(limit=_RECORDS))
    hits = [hit for hit in (*found.hits, *found.anti_hits) if not hit.flagged]
    if scope.as_of is not None:
        hits = [_as_it_stood(hit, scope.as_of, {each.id for each in hits}) for hit in hits]
    own = {(hit.id, hit.span): hit for hit in hits}
    said = list(
        {
            (hit.id, span): _Said(hit, span)
            for hit in own.values()
            if hit.kind not in ("intention", "directive", "state", *DERIVED)  # none is evidence
            for span in statements(hit.text)
            if len(hit.text) < 1_000 or (hit.span[0] < span[1] and span[0] < hit.span[1])
        }.values()
    )
    if judge is None:
        same = [_Judged(s, 1, 1, 0) for s in said if wording(s.text) == wording(claim)]
        verdict, evidence = _decide(context, same, [], None)
        return Checked(verdict=verdict, evidence=evidence, degraded="model_unavailable")
    degraded = found.degraded
    try:
        behind = _nearest(None if degraded == "model_unavailable" else embedder, claim, said)
    except ModelError:
        behind, degraded = _nearest(None, claim, said), "model_unavailable"
    there = judge.relate([(each.text, claim) for each, _ in behind], all_pairs=True)
    back = judge.relate([(claim, each.text) for each, _ in behind])
    judged = [_judged(claim, *each) for each in zip(behind, there, back, strict=True)]
    verdict, evidence = _decide(context, judged, [_Said(h, h.span) for h in found.hits], judge)
    return Checked(verdict=verdict, evidence=evidence, degraded=degraded)


def _nearest(embedder: Embedder | None, claim: str, said: list[_Said]) -> list[tuple[_Said, float]]:
    """Return the nearest statements, each with how far it is behind the first."""
    wanted = set(telling_terms(claim))
    closeness = np.array([len(wanted & set(terms(s.text))) / max(len(wanted), 1) for s in said])
    order = np.argsort(-closeness, kind="stable")[:_MOST_CONSIDERED]
    said, closeness = [said[number] for number in order], closeness[order]
    if embedder and said:
        vectors = embedder.embed([claim, *(each.text for each in said)])
        closeness = vectors[1:] @ vectors[0] + closeness / 4
    order = np.argsort(-closeness, kind="stable")[:_STATEMENTS]
    return [(said[n], float(closeness.max() - closeness[n])) for n in order if closeness[n] > _NEAR]


def _as_it_stood(hit: Hit, then: int, known: set[str]) -> Hit:
    """Recall gives a replaced sentence's successor with it, if that had been said by then."""
    held = hit.valid_to is None or clock.to_micros(hit.valid_to) > then
    outdated = tuple(each for each in hit.outdated if each.replaced_by in known)
    return replace(hit, replaced_by=None if held else hit.replaced_by, outdated=outdated)


def _judged(claim: str, near: tuple[_Said, float], there: Relation, back: Relation) -> _Judged:
    """Both orders are read, as each catches mistakes of the other.

    A model reads 8100 and 8010 much alike, so a number of three digits or more must match.
    """
    said, behind = near
    if wording(said.text) == wording(claim):
        return _Judged(said, 1, 1, 0)
    known = set(terms(said.text.replace(",", "")))
    numbers = {term for term in terms(claim.replace(",", "")) if term.isdigit() and len(term) > 2}
    has_numbers = any(term.isdigit() for term in known)
    is_exact = not has_numbers or all(any(n in term for term in known) for n in numbers)
    on_subject = min(max(1.5 - 1.4 * behind, 0), 1)
    fits = is_exact * on_subject * (1 - back.opposes**2 / 2)
    return _Judged(
        said,
        supports=fits * there.supports,
        resembles=fits * max(there.supports, back.supports),
        opposes=on_subject * (0.6 * there.opposes + 0.45 * back.opposes),
    )


def _decide(
    context: Context, judged: Sequence[_Judged], hits: Sequence[_Said], judge: Panel | None
) -> tuple[Verdict, list[Evidence]]:
    """The most trusted speaker decides, and of their words the latest."""

    def weight(each: _Judged) -> tuple[Any, ...]:
        return standing_of(each.said.record, context.settings), each.said.record.at, each.said.span

    judged = sorted(judged, key=weight, reverse=True)
    agreeing = [each for each in judged if each.supports > _SUPPORTS]
    opposed = [
        e for e in judged if e.opposes > _OPPOSES and e not in agreeing and not e.said.successor
    ]
    support = [each.said.evidence("supports") for each in agreeing]
    against = [each.said.evidence("contradicts") for each in opposed]
    # That a claim once held needs less proof than that it holds.
    for old in agreeing[:1] or [each for each in judged if each.resembles > _RESEMBLES]:
        later = [
            e for e in judged if weight(e) > weight(old) and e.said.record.at > old.said.record.at
        ]
        ending = [
            s for s in (*(e.said for e in judged), *hits) if s.record.id == old.said.successor
        ]
        ending = ending or _ending(judge, old, later)
        if (ending or old.said.successor) and (agreeing or any(e.opposes > 0.25 for e in later)):
            was = support or [old.said.evidence("supports")]
            return "outdated", [each.evidence("replaces") for each in ending[:1]] + was
    if opposed and (not agreeing or weight(opposed[0]) > weight(agreeing[0])):
        return "contradicted", against + support
    return ("supported", support + against) if agreeing else ("unknown", [])


def _ending(judge: Panel | None, old: _Judged, later: Sequence[_Judged]) -> list[_Said]:
    """Return what replaces a statement, as no sleep may have run since."""
    later = [each for each in later if not each.said.successor]
    relations = judge.relate([(old.said.text, each.said.text) for each in later]) if judge else []
    return [
        each.said
        for each, relation in zip(later, relations, strict=False)
        if relation.replaces + each.opposes > _REPLACES and relation.replaces > 0.15
    ]
