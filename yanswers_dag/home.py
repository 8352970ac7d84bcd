"""The folder that holds one community, and where everything lives in it."""

import os
import shlex
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls, path: "str | os.PathLike[str] | Home | None" = None) -> "Home":
        """The given folder, else `YANSWERS_HOME`, else `./data`. Creates nothing."""
        if isinstance(path, Home):
            return path
        return cls(Path(path or os.environ.get("YANSWERS_HOME") or "data").expanduser().resolve())

    def create(self) -> None:
        """Makes the folder, for its owner alone: it will hold names and restricted posts."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = self.path.stat().st_mode
        # A folder made by hand is closed until its first posts, and then left as its owner sets it.
        # One that everybody shares, such as /tmp, has the sticky bit.
        if not self.raw.exists() and not mode & stat.S_ISVTX:
            with suppress(PermissionError):
                self.path.chmod(mode & ~stat.S_IRWXO)

    def command(self, arguments: str) -> str:
        """A command line for this home, fit to paste."""
        where = "" if self == Home.find() else f" --home {shlex.quote(str(self.path))}"
        return f"yanswers {arguments}{where}"

    @property
    def settings_file(self) -> Path:
        return self.path / "yanswers.toml"

    @property
    def people_file(self) -> Path:
        return self.path / "people.csv"

    @property
    def wishes(self) -> Path:
        return self.path / "wishes.sqlite"

    @property
    def inbox(self) -> Path:
        return self.path / "inbox"

    @property
    def raw(self) -> Path:
        return self.path / "raw"

    @property
    def forgotten(self) -> Path:
        return self.path / "forgotten.txt"

    @property
    def journal(self) -> Path:
        return self.path / "posted.sqlite"

    @property
    def invitations(self) -> Path:
        return self.path / "invitations.sqlite"

    @property
    def builds(self) -> Path:
        return self.path / "builds"

    @property
    def warehouse(self) -> Path:
        return self.path / "yanswers.duckdb"

    @property
    def report(self) -> Path:
        return self.path / "reports" / "index.html"

    @property
    def evaluation(self) -> Path:
        return self.path / "reports" / "evaluation.json"

    @property
    def dagster(self) -> Path:
        return self.path / "dagster"
