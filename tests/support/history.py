"""A project with more runs than an editor is sent."""

import contextlib
import sqlite3

LONG = "Add retries to the HTTP client, with a growing delay and a cap on the attempts, in "


def in_database(user, statement):
    with contextlib.closing(sqlite3.connect(user.state / "state.db")) as database, database:
        database.execute(statement)


def copy_first_run(user, count):
    """The copies have no lanes, and `search` for `Billing` in their task."""
    facts = "json_set(facts, '$.task', replace(json_extract(facts, '$.task'), 'Billing', 'search'))"
    for _ in range(count):
        in_database(user, f"INSERT INTO runs (project, facts) SELECT project, {facts} FROM runs WHERE id = 1")
