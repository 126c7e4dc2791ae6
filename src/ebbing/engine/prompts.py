"""Each conversation's last prompt, for reading the next. It stays in RAM: cues are never stored."""

import threading

_CONVERSATIONS = 200


class LastPrompts:
    """The last prompt of the conversations that were used last. Thread-safe."""

    def __init__(self) -> None:
        self._prompts: dict[tuple[str, str], str] = {}
        self._lock = threading.Lock()

    def note(self, user: str, conversation: str, prompt: str) -> None:
        """Keep a prompt in place of the one before."""
        with self._lock:
            self._prompts.pop((user, conversation), None)
            self._prompts[user, conversation] = prompt
            if len(self._prompts) > _CONVERSATIONS:
                del self._prompts[next(iter(self._prompts))]

    def last(self, user: str, conversation: str) -> str | None:
        """Return the prompt that is kept, if any."""
        return self._prompts.get((user, conversation))
