"""What memory says of a claim."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal

import numpy as np

from ebbing.core import clock
from ebbing.core.knowledge import Checked, Evidence, Verdict
from ebbing.core.records import Hit, Record
from ebbing.core.trust import standing_of
from ebbing.encoders.entailment import Judge, Relation
from ebbing.engine.context import Context
from ebbing.recall.retrieve import Wanted, recall
from ebbing.recall.scope import Scope
from ebbing.store.vocabulary import DERIVED
from ebbing.text.chunks import Span
from ebbing.text.statements import statements
from ebbing.text.terms import telling_terms, terms, wording

_RECORDS, _STATEMENTS, _MOST_CONSIDERED = 8, 8, 60
_NEAR = 0.25  # a cosine below which a statement is about something else
_SUPPORTS, _OPPOSES, _REPLACES = 0.75, 0.7, 0.5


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
        same = [each for each in said if wording(each.text) == wording(claim)]
        verdict, evidence = _decide(context, same, [], [], None)
        return Checked(verdict=verdict, evidence=evidence, degraded="model_unavailable")
    wanted = set(telling_terms(claim))
    closeness = np.array([len(wanted & set(terms(s.text))) / max(len(wanted), 1) for s in said])
    said = [said[number] for number in np.argsort(-closeness, kind="stable")[:_MOST_CONSIDERED]]
    if embedder and said:
        vectors = embedder.embed([claim, *(each.text for each in said)])
        closeness = vectors[1:] @ vectors[0] + np.sort(closeness)[::-1][: len(said)] / 4
        said = [said[number] for number in np.argsort(-closeness) if closeness[number] > _NEAR]
    said = said[:_STATEMENTS]
    relations = judge.relate([(each.text, claim) for each in said])
    judged = list(zip(said, relations, strict=True))
    verdict, evidence = _decide(
        context,
        [each for each, relation in judged if _supports(each, relation, claim)],
        [each for each, relation in judged if relation.opposes > _OPPOSES and not each.successor],
        [_Said(hit, hit.span) for hit in found.hits] + said,
        judge,
    )
    return Checked(verdict=verdict, evidence=evidence, degraded=found.degraded)


def _as_it_stood(hit: Hit, then: int, known: set[str]) -> Hit:
    """Recall gives a replaced sentence's successor with it, if that had been said by then."""
    held = hit.valid_to is None or clock.to_micros(hit.valid_to) > then
    outdated = tuple(each for each in hit.outdated if each.replaced_by in known)
    return replace(hit, replaced_by=None if held else hit.replaced_by, outdated=outdated)


def _supports(said: _Said, relation: Relation, claim: str) -> bool:
    """A model reads 8100 and 8010 much alike, so a number of three digits or more must match."""
    known = set(terms(said.text.replace(",", "")))
    has_numbers = any(term.isdigit() for term in known)
    numbers = {term for term in terms(claim.replace(",", "")) if term.isdigit() and len(term) > 2}
    is_exact = not has_numbers or all(any(n in term for term in known) for n in numbers)
    return wording(said.text) == wording(claim) or (relation.supports > _SUPPORTS and is_exact)


def _decide(
    context: Context,
    agreeing: Sequence[_Said],
    opposed: Sequence[_Said],
    near: Sequence[_Said],
    judge: Judge | None,
) -> tuple[Verdict, list[Evidence]]:
    """The most trusted speaker decides, and of their words the latest."""

    def weight(said: _Said) -> tuple[Any, ...]:
        return standing_of(said.record, context.settings), said.record.at, said.span

    against = [each.evidence("contradicts") for each in sorted(opposed, key=weight, reverse=True)]
    if not agreeing:
        return ("contradicted" if against else "unknown"), against
    ordered = sorted(agreeing, key=weight, reverse=True)
    support, best = [each.evidence("supports") for each in ordered], ordered[0]
    later = [
        each for each in near if weight(each) > weight(best) and each.record.at > best.record.at
    ]
    ending = [each for each in near if each.record.id == best.successor][:1]
    if judge and not best.successor:  # no sleep may have run since
        later = list({each.text: each for each in later if not each.successor}.values())
        relations = judge.relate([(best.text, each.text) for each in later])
        ending = [
            each
            for each, relation in zip(later, relations, strict=True)
            if relation.replaces > (_REPLACES if each in opposed else 0.72)
        ][:1]
    if best.successor or ending:
        return "outdated", [each.evidence("replaces") for each in ending] + support
    if any(weight(each) > weight(best) for each in opposed):
        return "contradicted", against + support
    return "supported", support + against
