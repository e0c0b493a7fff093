"""One session and one stream to a base at a time, on this computer."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock


@dataclass(frozen=True)
class Claim:
    """The system frees a lock when its holder dies, so none is ever stale."""

    identity: str
    address: str  # for messages

    def _path(self, suffix: str) -> Path:
        key = hashlib.sha256(self.identity.encode()).hexdigest()[:12]
        return Path(tempfile.gettempdir()) / f"limen-moog-{key}.{suffix}"

    def session_lock(self) -> FileLock:
        return FileLock(self._path("session"), mode=0o666, thread_local=False)

    def stream_lock(self) -> FileLock:
        """Outlives a killed session for as long as its base is parking."""
        return FileLock(self._path("stream"), mode=0o666, thread_local=False)

    @property
    def left_up_path(self) -> Path:
        """Exists from the start of a stream until that stream ends with the base seen parked."""
        return self._path("up")
