"""People's own names for topics. A name belongs to a topic of one `family`: a fit and those that extend it."""

from peerpulse.study.database import transaction
from peerpulse.study.folder import StudyFolder

_SCHEMA = "CREATE TABLE IF NOT EXISTS topic_names (family TEXT, topic INTEGER, name TEXT, PRIMARY KEY (family, topic));"


def set_name(folder: StudyFolder, family: str, topic: int, name: str) -> None:
    """An empty name brings the generated label back."""
    with transaction(folder.entries, _SCHEMA) as database:
        database.execute("DELETE FROM topic_names WHERE family = ? AND topic = ?", [family, topic])
        if name:
            database.execute("INSERT INTO topic_names VALUES (?, ?, ?)", [family, topic, name])


def names(folder: StudyFolder, family: str) -> dict[int, str]:
    if not folder.entries.is_file():
        return {}
    # Reading must not create the table: the report is rewritten whenever this file changes.
    with transaction(folder.entries) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'topic_names'").fetchone():
            return {}
        return dict(database.execute("SELECT topic, name FROM topic_names WHERE family = ?", [family]))
