CREATE TABLE items (id INT, name STRING) PRIMARY KEY (id)
PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (100), PARTITION high VALUES LESS THAN (200));
INSERT INTO items VALUES (1, 'filed'), (2, 'changed'), (150, 'dropped');
ALTER TABLE items DROP PARTITION high;
CREATE TABLE gone AS SELECT 1 AS n;
DROP TABLE gone;
CREATE TABLE untouched (n INT);
CREATE VIEW names AS SELECT name FROM items;
UPDATE items SET name = 'only in the head' WHERE id = 2;
