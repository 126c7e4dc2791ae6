"""`memory.projects`."""

from ebbing.api import arguments as check
from ebbing.api.operation import Operations, operation
from ebbing.core.records import Project
from ebbing.engine import catalogue


class Projects(Operations):
    """All but `all` and `merge` act on the caller's own project."""

    @operation("read", across_projects=True)
    def all(self) -> list[Project]:
        """Return the user's projects, by name."""
        return catalogue.all_projects(self._context())

    @operation("read", across_projects=True)
    def current(self) -> Project | None:
        """Return the caller's project, if the store knows it."""
        return catalogue.current(self._context())

    @operation("owner")
    def rename(self, name: str) -> Project:
        """Give the project a new name. The old one keeps working."""
        return catalogue.add_name(self._context(), check.label(name, "name"), show=True)

    @operation("owner")
    def alias(self, name: str) -> Project:
        """Give the project one more name."""
        return catalogue.add_name(self._context(), check.label(name, "name"), show=False)

    @operation("owner")
    def merge(self, name: str, *, into: str) -> Project:
        """Make two projects one, with the name of `into`."""
        return catalogue.merge(
            self._context(), check.label(name, "name"), check.label(into, "into")
        )

    @operation("owner")
    def exclude(self) -> Project:
        """Capture and inject nothing in the project. What it holds stays."""
        return catalogue.set_rule(self._context(), "excluded")

    @operation("owner")
    def include(self) -> Project:
        """Capture and inject in the project, also under the setting `opt_in`."""
        return catalogue.set_rule(self._context(), "included")
