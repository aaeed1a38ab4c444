-- The CPU time of every stack across all hosts, for a flame graph.
WITH by_stack AS (SELECT stack, sum(weight) AS weight FROM kymo_samples GROUP BY stack),
stacks AS (SELECT DISTINCT stack, folded FROM kymo_folded)
SELECT folded, CAST(sum(weight) AS BIGINT) AS weight
FROM by_stack JOIN stacks USING (stack)
GROUP BY folded
ORDER BY folded
