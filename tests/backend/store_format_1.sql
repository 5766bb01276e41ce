-- A store as format 1 writes it. Every later release must open it.
CREATE TABLE vectors (key BLOB PRIMARY KEY, floats BLOB NOT NULL);
CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    connected INTEGER NOT NULL DEFAULT 0,
    titles TEXT NOT NULL DEFAULT '[]',
    settings_before TEXT NOT NULL DEFAULT '{}',
    suggested_with_examples INTEGER NOT NULL DEFAULT 0
);
INSERT INTO vectors VALUES (X'6B', X'0000803F000000C0');
INSERT INTO projects VALUES
    (7, '2026-01-02T03:04:05+00:00', 1, '["AdaICL"]', '{"sampling": "Uniform sampling"}', 4);
PRAGMA user_version = 1;
