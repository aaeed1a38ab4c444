-- What SQLite is trained on. timing.sql has other tables and other queries.
CREATE TABLE visits(id INTEGER PRIMARY KEY, page TEXT, visitor INTEGER, seconds REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
INSERT INTO visits SELECT i, printf('/p/%d', i * 104729 % 7001), i * 37 % 20011, i % 600 / 7.0 FROM n;
CREATE INDEX by_page ON visits(page, seconds);
CREATE INDEX by_visitor ON visits(visitor);
SELECT page, count(*), round(avg(seconds)) FROM visits GROUP BY page ORDER BY 3 DESC, 1 LIMIT 3;
SELECT count(*) FROM visits a JOIN visits b ON a.visitor = b.visitor WHERE a.id % 7 = 0 AND b.seconds < 40;
UPDATE visits SET seconds = seconds + 1 WHERE page LIKE '/p/1%';
DELETE FROM visits WHERE visitor % 10 = 0;
SELECT count(*), round(sum(seconds)) FROM visits;
