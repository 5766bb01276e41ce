BEGIN TRANSACTION;
CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    connected INTEGER NOT NULL DEFAULT 0,
    titles TEXT NOT NULL DEFAULT '[]',
    settings_before TEXT NOT NULL DEFAULT '{}',
    suggested_with_examples INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "projects" VALUES(1,'2026-01-01T09:00:00+00:00',1,'["AdaICL", "\u00c9tiquettes"]','{"sampling": "Sequential sampling", "model_version": "v1"}',7);
INSERT INTO "projects" VALUES(2,'2026-01-02T09:00:00+00:00',0,'["AdaICL", "\u00c9tiquettes"]','{"sampling": "Sequential sampling", "model_version": "v1"}',8);
CREATE TABLE vectors (key BLOB PRIMARY KEY, floats BLOB NOT NULL);
INSERT INTO "vectors" VALUES(X'6B',X'0000803F000000C0');
COMMIT;
PRAGMA user_version = 1;
