"""What need not read the whole history does not. The cost is counted in SQLite's own steps."""

import pytest

from ocarina.ledger import THROWAWAY, Ledger

ROWS_A_DAY = 100
FILL = """
WITH RECURSIVE counted(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n < :rows - 1)
INSERT INTO runs (chord, origin, outcome, due, first_due, wall, attempt, day, queued, not_before,
    started, duration_ms)
SELECT 'job' || (n % 2), 'schedule', iif(n % 3, 'success', 'failed_final'), n, n, n, 1, n / :each,
    n, 0, n, 5
FROM counted
"""
QUESTIONS = {
    "newest": lambda history, _: history.search(limit=20),
    "of a chord": lambda history, _: history.search(chord="job1", limit=20),
    "a later page": lambda history, _: history.search(before_id=100, limit=20),
    "a rare outcome": lambda history, _: history.search(outcomes=["missed"], limit=20),
    "failures": lambda history, _: history.search(
        outcomes=["failed_retry", "failed_final"], limit=20
    ),
    "attempts": lambda history, _: history.attempts(history.get(7)),
    "usual duration": lambda history, _: history.usual_duration("job1"),
    "pruning a day": lambda history, days: history.expire(days - 1),
}


def steps(question, days):
    ledger, counted = Ledger(THROWAWAY), []
    ledger._db.execute(FILL, {"rows": days * ROWS_A_DAY, "each": ROWS_A_DAY})
    ledger.meta.set("day", days)
    ledger.marks.move(["job0", "job1"], (0, 0), None)
    ledger._db.set_progress_handler(lambda: counted.append(1), 1)
    question(ledger.history, days)
    ledger.close()
    return len(counted)


@pytest.mark.parametrize("name", QUESTIONS)
def test_ten_times_the_history_costs_no_more(name):
    assert steps(QUESTIONS[name], 100) <= 1.1 * steps(QUESTIONS[name], 10)
