"""MLflow stores absolute paths, and has no call to change them, so a moved project would lose its models."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

from er2net.errors import Er2netError
from er2net.files import atomic

#: Beside the database: the address that its paths start with, and the database as it was before the last repair.
RECORD, BACKUP = "artifacts.txt", "before-move.db"
_PLACES = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def artifacts_uri(database: Path) -> str:
    return (database.parent / "artifacts").resolve().as_uri()


def record_place(database: Path) -> None:
    with atomic(database.with_name(RECORD)) as temporary:
        temporary.write_text(artifacts_uri(database))


def follow_move(database: Path) -> None:
    """Repair the paths of a project's store that has moved, and say so. Any other store is left alone."""
    record, here = database.with_name(RECORD), artifacts_uri(database)
    if not (database.is_file() and record.is_file()) or (before := record.read_text()) == here:
        return
    news = (
        f"The MLflow store has moved from {Path(unquote(urlsplit(before).path)).parent} to {database.parent.resolve()}"
    )
    try:
        _rewrite(database, f"{before}/", f"{here}/")
        record_place(database)
    except (sqlite3.Error, OSError) as error:
        raise Er2netError(
            f"{news}, and its paths could not be repaired ({error}). No version is lost: "
            "run `make status` in the project's folder, as a user who may write there"
        ) from error
    logging.getLogger(__name__).warning("%s. Its paths are repaired; the old database is kept as %s", news, BACKUP)


def _rewrite(database: Path, old: str, new: str) -> None:
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")  # One process at a time; a later one finds nothing to change.
        stale = "substr({}, 1, length(:old)) = :old"
        values = {"old": old, "new": new}
        if connection.execute(
            f"SELECT 1 FROM experiments WHERE {stale.format('artifact_location')}", values
        ).fetchall():
            with atomic(database.with_name(BACKUP)) as temporary:
                temporary.write_bytes(connection.serialize())
        for table, column in _PLACES.items():
            change = f"{column} = :new || substr({column}, length(:old) + 1)"
            connection.execute(f"UPDATE {table} SET {change} WHERE {stale.format(column)}", values)
