"""The tables of the records, as the steps that lead from each format to the next."""

# A file takes every step whose format is above its own. Never change a step that was released.
# A column named `project` holds the `id` of a row of `projects`, which `Store.key` gives.
MIGRATIONS = [
    (
        1,
        """CREATE TABLE projects (
            id INTEGER PRIMARY KEY,
            created_at TEXT NOT NULL,
            connected INTEGER NOT NULL DEFAULT 0,
            titles TEXT NOT NULL DEFAULT '[]',
            settings_before TEXT NOT NULL DEFAULT '{}',
            suggested_with_examples INTEGER NOT NULL DEFAULT 0
        )""",
    ),
    (
        2,
        """CREATE TABLE audits (
            project INTEGER NOT NULL,
            task INTEGER NOT NULL,
            labels INTEGER NOT NULL,
            UNIQUE (project, task)
        );
        CREATE TABLE history (
            project INTEGER NOT NULL,
            labels INTEGER NOT NULL,
            confidence REAL,
            accuracy REAL,
            low REAL,
            high REAL,
            PRIMARY KEY (project, labels)
        );
        CREATE TABLE targets (
            project INTEGER PRIMARY KEY,
            target REAL NOT NULL,
            setting REAL NOT NULL
        )""",
    ),
    (3, "CREATE TABLE webhooks (project INTEGER PRIMARY KEY, url TEXT)"),
    (
        4,
        """CREATE TABLE audit_weights (
            project INTEGER NOT NULL,
            task INTEGER NOT NULL,
            weight REAL NOT NULL,
            newest_task INTEGER,
            PRIMARY KEY (project, task)
        );
        CREATE TABLE screened (
            project INTEGER NOT NULL,
            task INTEGER NOT NULL,
            label TEXT NOT NULL,
            newest_task INTEGER NOT NULL,
            UNIQUE (project, label, task)
        );
        CREATE TABLE notes (
            project INTEGER NOT NULL,
            name TEXT NOT NULL,
            json TEXT NOT NULL,
            PRIMARY KEY (project, name)
        )""",
    ),
    (5, "DROP TABLE IF EXISTS vectors"),
    (5, "ALTER TABLE projects ADD COLUMN studio_id INTEGER; UPDATE projects SET studio_id = id"),
    (
        5,
        """CREATE TABLE servings (
            project INTEGER NOT NULL,
            task INTEGER NOT NULL,
            way TEXT NOT NULL,
            detail TEXT NOT NULL,
            newest_task INTEGER,
            labels INTEGER NOT NULL DEFAULT 0,
            newest_reply INTEGER,
            weight REAL NOT NULL DEFAULT 1,
            heaviest REAL NOT NULL DEFAULT 1,
            chance REAL,
            UNIQUE (project, task, way, detail)
        );
        INSERT INTO servings (project, task, way, detail, newest_task, labels, weight, heaviest)
            SELECT project, task, 'audit', '', nullif(newest_task, 0), labels, coalesce(weight, 1),
                CASE WHEN weight IS NULL THEN 1 ELSE 2 END
            FROM audits LEFT JOIN audit_weights USING (project, task) ORDER BY audits.rowid;
        INSERT INTO servings (project, task, way, detail, newest_task)
            SELECT project, task, 'search', label, newest_task FROM screened ORDER BY rowid;
        DROP TABLE audits;
        DROP TABLE audit_weights;
        DROP TABLE screened""",
    ),
    (
        5,
        """CREATE TABLE chat_requests (
            project INTEGER NOT NULL,
            model TEXT NOT NULL,
            control TEXT NOT NULL,
            classes TEXT NOT NULL,
            text TEXT NOT NULL,
            is_trial INTEGER NOT NULL,
            state TEXT NOT NULL,
            reply TEXT,
            UNIQUE (project, model, control, classes, text)
        );
        CREATE INDEX chat_requests_by_state ON chat_requests (project, state)""",
    ),
]
FORMAT_VERSION = MIGRATIONS[-1][0]
