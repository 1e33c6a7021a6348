"""The database's format. Entry N takes it from version N to N + 1, and a released entry never changes."""

MIGRATIONS = (
    """
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        project BLOB NOT NULL,
        facts TEXT NOT NULL,
        lanes_made INTEGER NOT NULL DEFAULT 0,
        revision INTEGER NOT NULL DEFAULT 0,
        review_revision INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX runs_by_project ON runs (project, id);
    CREATE TABLE leases (
        token TEXT PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        pid INTEGER,
        drives INTEGER NOT NULL
    );
    CREATE TABLE lanes (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        id TEXT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (run, id)
    );
    CREATE TABLE results (
        run INTEGER NOT NULL,
        lane TEXT NOT NULL,
        changes TEXT NOT NULL,
        PRIMARY KEY (run, lane),
        FOREIGN KEY (run, lane) REFERENCES lanes ON DELETE CASCADE
    );
    CREATE TABLE orders (
        id INTEGER PRIMARY KEY,
        lease TEXT NOT NULL REFERENCES leases ON DELETE CASCADE,
        lane TEXT,
        body TEXT NOT NULL
    );
    CREATE TABLE hunks (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        id TEXT NOT NULL,
        body TEXT NOT NULL,
        accepted INTEGER,
        rejected INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (run, id)
    );
    CREATE TABLE proposals (
        run INTEGER NOT NULL,
        hunk TEXT NOT NULL,
        lane TEXT NOT NULL,
        current INTEGER NOT NULL DEFAULT 1,
        rejected INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (run, hunk, lane),
        FOREIGN KEY (run, hunk) REFERENCES hunks ON DELETE CASCADE
    );
    CREATE TABLE accepts (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        project BLOB NOT NULL,
        body TEXT NOT NULL
    );
    CREATE TABLE intents (token TEXT PRIMARY KEY, project BLOB NOT NULL, undoes INTEGER, body TEXT NOT NULL);
    CREATE TABLE projects (project BLOB NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (project, key));
    CREATE TABLE outturns (body TEXT NOT NULL);
    """,
    """
    CREATE TABLE adjustments (
        run INTEGER NOT NULL,
        hunk TEXT NOT NULL,
        accept INTEGER NOT NULL,
        how TEXT NOT NULL,
        text TEXT NOT NULL,
        replaced TEXT NOT NULL,
        stood TEXT,
        passage_before TEXT NOT NULL,
        passage_after TEXT NOT NULL,
        PRIMARY KEY (run, hunk, accept),
        FOREIGN KEY (run, hunk) REFERENCES hunks ON DELETE CASCADE
    );
    CREATE TABLE rejections (
        number INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        body TEXT NOT NULL
    );
    """,
    """
    CREATE TABLE comments (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        body TEXT NOT NULL
    );
    CREATE TABLE lane_records (
        run INTEGER NOT NULL,
        lane TEXT NOT NULL,
        key TEXT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (run, lane, key),
        FOREIGN KEY (run, lane) REFERENCES lanes ON DELETE CASCADE
    );
    """,
    """
    CREATE TABLE own_work (
        run INTEGER NOT NULL,
        lane TEXT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (run, lane),
        FOREIGN KEY (run, lane) REFERENCES lanes ON DELETE CASCADE
    );
    """,
)
