-- What format 4 adds to format 3. Every later release must open it.
CREATE TABLE audit_weights (project INTEGER NOT NULL, task INTEGER NOT NULL, weight REAL NOT NULL, newest_task INTEGER, PRIMARY KEY (project, task));
CREATE TABLE screened (project INTEGER NOT NULL, task INTEGER NOT NULL, label TEXT NOT NULL, newest_task INTEGER NOT NULL, UNIQUE (project, label, task));
CREATE TABLE notes (project INTEGER NOT NULL, name TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (project, name));
INSERT INTO audit_weights VALUES (7, 12, 0.5, 40);
INSERT INTO screened VALUES (7, 13, 'food', 40);
INSERT INTO notes VALUES (7, 'rewordings', '[[31, 1, 0.0, 1.0]]');
PRAGMA user_version = 4;
