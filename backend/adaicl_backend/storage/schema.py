"""The tables, which both of the store's files have. Running the script migrates an older format."""

import sqlite3
from typing import Any, TypeAlias

Tables: TypeAlias = dict[str, list[tuple[Any, ...]]]  # each table's rows, by its name

FORMAT_VERSION = 4
# Their rows belong to a project.
PROJECT_TABLES = ("audits", "history", "targets", "webhooks", "audit_weights", "screened", "notes")
RECORD_TABLES = ("projects", *PROJECT_TABLES)  # all but the vectors, which can be read again
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, floats BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS projects (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    connected INTEGER NOT NULL DEFAULT 0,
    titles TEXT NOT NULL DEFAULT '[]',
    settings_before TEXT NOT NULL DEFAULT '{{}}',
    suggested_with_examples INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS audits (
    project INTEGER NOT NULL,
    task INTEGER NOT NULL,
    labels INTEGER NOT NULL,
    UNIQUE (project, task)
);
CREATE TABLE IF NOT EXISTS history (
    project INTEGER NOT NULL,
    labels INTEGER NOT NULL,
    confidence REAL,
    accuracy REAL,
    low REAL,
    high REAL,
    PRIMARY KEY (project, labels)
);
CREATE TABLE IF NOT EXISTS targets (
    project INTEGER PRIMARY KEY,
    target REAL NOT NULL,
    setting REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS webhooks (project INTEGER PRIMARY KEY, url TEXT);
CREATE TABLE IF NOT EXISTS audit_weights (
    project INTEGER NOT NULL,
    task INTEGER NOT NULL,
    weight REAL NOT NULL,
    newest_task INTEGER,
    PRIMARY KEY (project, task)
);
CREATE TABLE IF NOT EXISTS screened (
    project INTEGER NOT NULL,
    task INTEGER NOT NULL,
    label TEXT NOT NULL,
    newest_task INTEGER NOT NULL,
    UNIQUE (project, label, task)
);
CREATE TABLE IF NOT EXISTS notes (
    project INTEGER NOT NULL,
    name TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (project, name)
);
PRAGMA user_version = {FORMAT_VERSION};
"""


def read_rows(db: sqlite3.Connection, table: str) -> list[tuple[Any, ...]]:
    return db.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()


def replace_rows(db: sqlite3.Connection, tables: Tables) -> None:
    """The caller commits."""
    for table, rows in tables.items():
        db.execute(f"DELETE FROM {table}")
        if rows:
            slots = ", ".join("?" * len(rows[0]))
            # A row from a damaged file may break a constraint, and must not stop the others.
            db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({slots})", rows)
