"""`memory.history` and `memory.review`."""

from datetime import date

from ebbing.api import arguments as check
from ebbing.api.operation import Operations, operation
from ebbing.core.clock import Moment
from ebbing.core.errors import InputError
from ebbing.core.knowledge import Conflict, Offer
from ebbing.core.learning import Question
from ebbing.core.log import Applied, Diff, Logged, Point
from ebbing.core.records import Record
from ebbing.history import branching, points
from ebbing.insight import curiosity
from ebbing.kinds import conflicts, scoping


def _point(point: Moment, name: str) -> str:
    return point.isoformat() if isinstance(point, date) else check.label(point, name)


class History(Operations):
    """The log of changes. A *point* in it is a tag, a branch, a change's id or a time."""

    @operation("read", across_projects=True)
    def log(
        self, *, since: Moment | None = None, limit: int = 20, operation: str | None = None
    ) -> list[Logged]:
        """Return the latest changes, or those since a point, newest first.

        `operation` keeps those of one kind, such as "correct".
        """
        first = None if since is None else _point(since, "since")
        only = check.optional_label(operation, "operation")
        return points.log(self._context(), first, only, check.whole(limit, "limit"))

    @operation("read", across_projects=True)
    def diff(self, since: Moment, *, until: Moment | None = None, limit: int = 100) -> Diff:
        """Return what changed from one point to another, or to now; of a branch alone, its work."""
        last = None if until is None else _point(until, "until")
        return points.diff(
            self._context(), _point(since, "since"), last, check.whole(limit, "limit")
        )

    @operation("write", across_projects=True)
    def tag(self, name: str) -> Point:
        """Name the present."""
        return points.tag(self._context(), check.text(name, "name"))

    @operation("write", across_projects=True)
    def untag(self, name: str) -> Point:
        """Take a tag away."""
        return points.untag(self._context(), check.label(name, "name"))

    @operation("read", across_projects=True)
    def tags(self) -> list[Point]:
        """Return the tags, oldest first."""
        return points.named(self._context(), branches=False)

    @operation("write", across_projects=True)
    def revert(
        self, id: str | None = None, *, to: Moment | None = None, dry_run: bool = False
    ) -> Applied:
        """Switch off one change, or all since the point `to`. That only hides."""
        if id is not None and to is None:
            return branching.revert(self._context(), check.label(id, "id"), dry_run=dry_run)
        if id is None and to is not None:
            return branching.revert_to(self._context(), _point(to, "to"), dry_run=dry_run)
        raise InputError("Say what to revert: either a change's id, or a point to go back `to`.")

    @operation("write", across_projects=True)
    def branch(self, name: str) -> Point:
        """Begin a branch from main. Work on it with `Memory(branch=name)`."""
        return branching.branch(self._context(), check.text(name, "name"))

    @operation("read", across_projects=True)
    def branches(self) -> list[Point]:
        """Return the open branches, oldest first."""
        return points.named(self._context().calling_as(branch=None), branches=True)

    @operation("write", across_projects=True)
    def merge(self, name: str, *, dry_run: bool = False) -> Applied:
        """Bring a branch's work into main. What both sides changed comes back as conflicts."""
        return branching.merge(self._context(), check.label(name, "name"), dry_run=dry_run)

    @operation("write", across_projects=True)
    def drop(self, name: str) -> Point:
        """End a branch without merging it."""
        return branching.drop(self._context(), check.label(name, "name"))


class Review(Operations):
    """What Ebbing would not decide by itself."""

    @operation("read")
    def conflicts(self) -> list[Conflict]:
        """Return the open conflicts, oldest first."""
        return conflicts.listing(self._context())

    @operation("read")
    def questions(self, *, limit: int = 3) -> list[Question]:
        """Return the conflicts that are most worth asking about, as questions."""
        return curiosity.questions(self._context(), check.whole(limit, "limit"))

    @operation("write")
    def settle(self, keep: str, *, both: bool = False) -> Record:
        """Let the record `keep` replace those that it conflicts with; with `both`, all hold."""
        return conflicts.settle(self._context(), keep, both=both)

    @operation("read", across_projects=True)
    def offers(self) -> list[Offer]:
        """Return what was said in one project and may hold in all."""
        return scoping.offers(self._context())

    @operation("owner")
    def accept(self, id: str) -> Record:
        """Make an offered preference hold in every project. One in your own words is pinned."""
        return scoping.answer(self._context(), id, accept=True)

    @operation("owner")
    def decline(self, id: str) -> Record:
        """Leave an offered preference in its project."""
        return scoping.answer(self._context(), id, accept=False)
