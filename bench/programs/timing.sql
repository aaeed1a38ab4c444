-- What SQLite is timed on.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, amount REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 120000)
INSERT INTO orders SELECT i, printf('c%06d', i * 7919 % 10007), i * 31 % 1000 / 10.0 FROM n;
CREATE INDEX by_customer ON orders(customer, amount);
SELECT count(*), round(sum(total)) FROM (SELECT sum(amount) AS total FROM orders GROUP BY customer);
SELECT count(*) FROM orders a JOIN orders b ON a.customer = b.customer WHERE a.id % 10 = 0 AND b.amount > 50;
