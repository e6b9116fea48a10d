-- The statements that made the directory beside this file, which is also in format version 1. It has UNDO files,
-- writes that a cut of the log carried forward, and every kind of record but AbortLoad. The writer was killed, and
-- its last record was cut off, so the last statement is committed and not yet published.
CREATE TABLE marks (step INT PRIMARY KEY, time DATETIME);
CREATE TABLE draft (id BIGINT NOT NULL AUTO_INCREMENT, name STRING, n INT, gone INT) PRIMARY KEY (id)
DISTRIBUTED BY HASH(id) BUCKETS 2 PROPERTIES ("history_max_age_sec" = "2147483647", "bloom_filter_columns" = "name");
CREATE TABLE totals (city VARCHAR(8), total BIGINT SUM, least DOUBLE MIN, note STRING REPLACE_IF_NOT_NULL)
AGGREGATE KEY (city) PARTITION BY LIST (city) (PARTITION north VALUES IN ("Oslo", "Turku"), PARTITION unknown VALUES IN (NULL));
CREATE TABLE events (time DATETIME, n INT) DUPLICATE KEY (time) PARTITION BY date_trunc('day', time);
CREATE VIEW large AS SELECT city, total FROM totals WHERE total > 2;
INSERT INTO draft (name, n, gone) VALUES ('a', 1, 1), ('b', 2, 2), ('c', 3, 3), ('d', 4, 4), ('e', 5, 5), ('f', 6, 6);
INSERT INTO marks VALUES (1, now(6));
UPDATE draft SET n = n * 10 WHERE id <= 2;
ALTER TABLE draft FLUSH;
INSERT INTO marks VALUES (2, now(6));
DELETE FROM draft WHERE id = 3;
ALTER TABLE draft COMPACT;
UPDATE draft SET name = 'é' WHERE id IN (1, 4);
INSERT INTO marks VALUES (3, now(6));
UPDATE draft SET name = NULL WHERE id IN (2, 5, 6);
ALTER TABLE draft DROP COLUMN gone, ADD COLUMN price DECIMAL(6, 2) DEFAULT "1.5", MODIFY COLUMN n BIGINT;
INSERT INTO draft (name, n) VALUES ('carried', 7);
INSERT INTO totals VALUES ('Oslo', 1, 0.5, 'first'), (NULL, 2, NULL, NULL);
-- Reopened here.
ALTER TABLE draft RENAME items;
INSERT INTO marks VALUES (4, now(6));
SELECT count(*) FROM items FOR TIMESTAMP AS OF now(6);
DELETE FROM items WHERE id = 7;
INSERT INTO items (id, price) VALUES (1, 9.75);
INSERT INTO totals VALUES ('Oslo', 2, 0.25, NULL), ('Turku', 3, 4, 'second');
CREATE VIEW named AS SELECT id, name FROM items WHERE name IS NOT NULL;
CREATE VIEW unwanted AS SELECT 1 AS one;
DROP VIEW unwanted;
CREATE DATABASE other;
CREATE TABLE other.copy AS SELECT * FROM totals;
DROP TABLE other.copy;
DROP DATABASE other;
INSERT INTO events VALUES ('2024-01-01 10:00:00', 1), ('2024-01-01 10:00:00', 2), ('2024-01-02 00:00:00', 3);
UPDATE events SET n = -n WHERE n > 1;
