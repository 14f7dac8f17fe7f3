"""Which captures have been used, and how far the current batch has got. It holds hashes, and no name."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Self

from pipeline.records import RECORDS, read_record, write_record


@dataclass
class Batch:
    """One retraining, over all its attempts."""

    #: The keys of the pairs that it was started on, old and new. Every attempt uses these, so that it can resume.
    keys: list[str]
    new: int
    attempts: int = 0
    #: Its challenger, once that is registered. Only the decision is then left.
    version: int | None = None
    #: The latest attempt has recorded no end.
    under_way: bool = False


@dataclass
class Ledger:
    profile: str
    consumed: list[str] = field(default_factory=list)
    #: A digest of the pack that was last trained on.
    trained_on: str = ""
    batch: Batch | None = None
    #: The flow run that may have left processes or runs behind. It is cleared once they are dealt with.
    unsettled: str | None = None
    #: The digest of captures and settings that were refused or given up on. Ticks pass over them until it changes.
    held: str = ""
    #: An erasure asks for retraining, whatever is waiting.
    owed: bool = False
    last: str = ""

    @classmethod
    def load(cls, profile: str) -> Self:
        record = read_record(RECORDS / profile / "ledger.json")
        batch = record.pop("batch", None)
        record["profile"] = profile
        return cls(**record, batch=batch and Batch(**batch))

    def note_stop(self) -> None:
        """Ctrl-C is not the batch's fault, so it uses up no attempt."""
        if self.batch and self.batch.under_way:
            self.batch.attempts, self.batch.under_way = self.batch.attempts - 1, False
            self.save("stopped; the next tick goes on")

    def save(self, outcome: str = "") -> None:
        self.last = f"{now()}: {outcome}" if outcome else self.last
        write_record(RECORDS / self.profile / "ledger.json", asdict(self))


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
