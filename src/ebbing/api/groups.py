"""The groups of operations that hang from a `Memory`."""

from typing import Generic, Self, TypeVar, overload

from ebbing.api.browsing import Browse
from ebbing.api.documents import Documents
from ebbing.api.history import History, Review
from ebbing.api.kinds import Experiences, Facts, Patterns, Skills
from ebbing.api.learning import Graph, Profile, Topics
from ebbing.api.models import Models
from ebbing.api.operation import Operations
from ebbing.api.packs import Packs
from ebbing.api.pauses import Pauses
from ebbing.api.projects import Projects
from ebbing.api.syncing import Sync
from ebbing.api.tokens import Tokens
from ebbing.api.work import Directives, Intentions, State

_Kind = TypeVar("_Kind", bound=Operations)


class Group(Generic[_Kind]):
    """An attribute that gives a group of operations for the same home and caller."""

    def __init__(self, kind: type[_Kind]) -> None:
        self.kind, self.__doc__ = kind, kind.__doc__

    @overload
    def __get__(self, owner: None, _type: type) -> Self: ...
    @overload
    def __get__(self, owner: Operations, _type: type) -> _Kind: ...
    def __get__(self, owner: Operations | None, _type: type) -> Self | _Kind:
        return self if owner is None else self.kind(owner._backend, owner._caller)


class Groups(Operations):
    """Each group, under the name that its operations have at every door."""

    projects = Group(Projects)
    pauses = Group(Pauses)
    packs = Group(Packs)
    experiences = Group(Experiences)
    facts = Group(Facts)
    patterns = Group(Patterns)
    skills = Group(Skills)
    directives = Group(Directives)
    state = Group(State)
    intentions = Group(Intentions)
    history = Group(History)
    review = Group(Review)
    graph = Group(Graph)
    topics = Group(Topics)
    browse = Group(Browse)
    documents = Group(Documents)
    profile = Group(Profile)
    models = Group(Models)
    tokens = Group(Tokens)
    sync = Group(Sync)
