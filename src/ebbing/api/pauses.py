"""`memory.pauses`."""

from ebbing.api import arguments as check
from ebbing.api.operation import Operations, operation
from ebbing.core.records import Pause
from ebbing.engine import control


class Pauses(Operations):
    """What is said during a pause is never captured, and nothing is injected."""

    @operation("write", across_projects=True)
    def begin(self, *, conversation: str | None = None) -> list[Pause]:
        """Pause everywhere, or one conversation; "last" is the one a host reported on last."""
        conversation = check.optional_label(conversation, "conversation")
        return control.pause(self._context(), conversation)

    @operation("owner")
    def end(self, *, conversation: str | None = None) -> list[Pause]:
        """End one conversation's pause, or all pauses. Returns those still in force."""
        conversation = check.optional_label(conversation, "conversation")
        return control.resume(self._context(), conversation)

    @operation("read", across_projects=True)
    def current(self) -> list[Pause]:
        """Return the pauses in force."""
        return control.pauses_in_force(self._context())
