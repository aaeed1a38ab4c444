-- The functions that take the most CPU time across all hosts, in nanoseconds.
-- A function that is on a stack twice counts once towards its total.
WITH by_host AS (
    SELECT stack, host, sum(weight) AS weight FROM kymo_samples GROUP BY stack, host
),
-- Every recording has its own copy of the stacks that it uses.
stacks AS (SELECT DISTINCT stack, folded FROM kymo_folded),
members AS (
    SELECT stack, regexp_extract(folded, '[^;]*$', 0) AS leaf,
           explode(array_distinct(split(folded, ';'))) AS name
    FROM stacks
)
SELECT name AS function,
       CAST(sum(CASE WHEN name = leaf THEN weight ELSE 0 END) AS BIGINT) AS self,
       CAST(sum(weight) AS BIGINT) AS total,
       count(DISTINCT host) AS hosts
FROM by_host JOIN members USING (stack)
GROUP BY name
ORDER BY self DESC, total DESC, name
LIMIT 100
