"""How a machine's failures slow it down, pause it, and in the end stop it."""

from dataclasses import dataclass

from crowdal.machines.machine import Attempt, Fault

FIRST_DELAY, LONGEST_DELAY = 0.25, 15.0
# Failures in a row. Paused, a machine still gets one call at a time, and a success ends the pause.
PAUSE_AFTER = 5
# Calls that cost money end here, until the operator reinstates the machine.
STOP_AFTER = 12
STOPPED = 1_000_000
_STOP_NOTE = " Calls have stopped until it is reinstated."


@dataclass
class Health:
    """The annotator's columns of the same names."""

    failures: int
    failure: str | None
    next_call_at: float

    @property
    def stopped(self) -> bool:
        return self.failures >= STOPPED

    def note_success(self) -> None:
        if not self.stopped:
            self.failures, self.failure = 0, None

    def note_failure(self, attempt: Attempt, cost: int, now: float, *, counts: bool) -> None:
        """Calls that were in flight together fail together, so only the first of them counts."""
        delay = attempt.retry_after
        if counts and not self.stopped:
            self.failures = max(self.failures + 1, PAUSE_AFTER * (attempt.fault is Fault.SETUP))
            # One bad reply says more about the item than about the machine.
            if attempt.fault is not Fault.REPLY or self.failures > 1:
                backoff = FIRST_DELAY * 2 ** min(self.failures - 1, 10)
                delay = max(delay, min(backoff, LONGEST_DELAY))
            if self.failures >= STOP_AFTER and cost:
                self.stop(f"It keeps failing. {attempt.cause}")
            elif self.failures >= PAUSE_AFTER:
                self.failure = f"It keeps failing. {attempt.cause}"
            elif attempt.retry_after > LONGEST_DELAY:
                self.failure = f"It asked for a rest of {delay:.0f} s. {attempt.cause}"
        self.next_call_at = max(self.next_call_at, now + delay)

    def stop(self, reason: str) -> None:
        self.failures, self.failure = STOPPED, reason + _STOP_NOTE
