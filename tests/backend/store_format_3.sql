-- What format 3 adds to format 2. Every later release must open it.
-- records.sqlite3 has the same tables and rows, but no vectors.
CREATE TABLE webhooks (project INTEGER PRIMARY KEY, url TEXT);
INSERT INTO webhooks VALUES (7, 'http://127.0.0.1:9090/webhook');
PRAGMA user_version = 3;
