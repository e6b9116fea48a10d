-- The statements that made the directory beside this file. The writer was killed after the last of them, so
-- opening it needs a checkpoint, log records, a merged segment and delete marks. It has every type and encoding.
CREATE TABLE every (
  id INT NOT NULL, a BOOLEAN, b TINYINT, c SMALLINT, d BIGINT, e LARGEINT, f FLOAT, g DOUBLE, h DECIMAL(38, 10),
  i DATE, j DATETIME, k CHAR(5) DEFAULT "none", l STRING, m VARBINARY, n STRING, o INT
) PRIMARY KEY (id) PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN ("20"), PARTITION high VALUES LESS THAN MAXVALUE)
DISTRIBUTED BY HASH(id) BUCKETS 2 ORDER BY (c);
INSERT INTO every SELECT range, range % 3 = 0, nullif(range % 100, 7), range, (range * range % 5) * 1000000007 + range % 2,
  CAST(range DIV 90 AS LARGEINT) * 10000000000000000000000000 + range DIV 300, range / 4, sqrt(range), range * 1.25,
  days_add(CAST('2024-01-01' AS DATE), range), seconds_add(CAST('2024-01-01' AS DATETIME), range * 61), concat('k', range % 4),
  concat('https://example.com/item/', range * 7919), CAST(hex(range * 65537) AS VARBINARY),
  concat(range, repeat('the same long sentence again; ', 20)), NULL
FROM range(900);
CREATE DATABASE other;
CREATE TABLE other.events (kind VARCHAR(8), n INT) DUPLICATE KEY (kind);
-- Reopened here.
INSERT INTO every VALUES
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'none', 'replaced', NULL, NULL, NULL),
  (500, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'none', 'é', NULL, NULL, NULL),
  (1000, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'none', 'new', NULL, NULL, NULL);
INSERT INTO other.events VALUES ('b', 1);
INSERT INTO other.events VALUES ('a', 2);
INSERT INTO other.events VALUES (NULL, 3);
INSERT INTO other.events VALUES ('a', 4);
INSERT INTO other.events VALUES ('c', 5);
INSERT INTO other.events VALUES ('a', 6);
INSERT INTO other.events VALUES ('b', 7);
INSERT INTO other.events VALUES ('a', 8);
