"""Writing a folder completely or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fairrr_plugins.data.io.atomic import StrPath


def check_outside(path: StrPath, source: Path) -> Path:
    """The real path of a destination, which must not lie in the input folder."""
    target = Path(path).expanduser().resolve()
    if target.is_relative_to(source):
        raise ValueError(
            f"Cannot write {path}: it is in the input folder, which is never changed. "
            "Choose another path."
        )
    return target


def check_new_folder(path: StrPath, source: Path) -> Path:
    """Refuse a folder that cannot be made, before work starts."""
    target = check_outside(path, source)
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise ValueError(f"Cannot write {path}: it exists. Name a new folder, or an empty one.")
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    return target


@dataclass(frozen=True)
class Stage:
    """A hidden folder beside the destination. Only whole files enter `table`."""

    root: Path

    @property
    def table(self) -> Path:
        return self.root / "incomplete"

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """Yield a path that becomes `name`. A task that dies or runs twice leaves no trace."""
        if not self.root.is_dir():
            raise ValueError(
                f"A worker cannot see {self.root.parent}: the workers need the same folders as "
                "this command, under the same paths."
            )
        scratch = Path(tempfile.mkdtemp(dir=self.root), "unfinished")
        yield scratch
        scratch.replace(self.table / name)


@contextmanager
def staged_folder(path: StrPath, source: Path, names: list[str]) -> Iterator[Stage]:
    """Yield a stage for the files `names`, which becomes `path` if the block ends well."""
    target = check_new_folder(path, source)
    try:
        stage = Stage(Path(tempfile.mkdtemp(prefix=".fairrr-incomplete-", dir=target.parent)))
        try:
            for name in names:
                (stage.table / name).parent.mkdir(parents=True, exist_ok=True)
            yield stage
            if absent := [name for name in names if not (stage.table / name).is_file()]:
                raise ValueError(f"Cannot write {path}: no worker's {absent[0]} arrived here.")
            if target.exists():
                target.rmdir()
            stage.table.rename(target)
        finally:
            # Moved first, so that a task which still runs can add nothing behind the sweep.
            shutil.rmtree(stage.root.rename(f"{stage.root}-x"), ignore_errors=True)
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror or error}.") from error
