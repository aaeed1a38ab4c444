-- For each service, what its newest version costs beside the one before, by the tags "service" and
-- "version". Versions run on different numbers of hosts, so a function's own CPU time is given in
-- nanoseconds for each second of recording.
WITH tagged AS (
    SELECT recording,
           coalesce(max(CASE WHEN key = 'service' THEN value END), '') AS service,
           max(CASE WHEN key = 'version' THEN value END) AS version
    FROM kymo_tags
    GROUP BY recording
),
versions AS (
    SELECT service, version, CAST(sum(duration) AS DOUBLE) / 1e9 AS seconds,
           row_number() OVER (PARTITION BY service ORDER BY min(started) DESC, version DESC) AS age
    FROM tagged JOIN kymo_recordings USING (recording)
    WHERE version IS NOT NULL
    GROUP BY service, version
),
pairs AS (
    SELECT service, earlier.version AS old_version, later.version AS new_version,
           earlier.seconds AS old_seconds, later.seconds AS new_seconds
    FROM versions AS earlier JOIN versions AS later USING (service)
    WHERE earlier.age = 2 AND later.age = 1
),
by_version AS (
    SELECT service, version, stack, sum(weight) AS weight
    FROM kymo_samples JOIN tagged USING (recording)
    GROUP BY service, version, stack
),
leaves AS (SELECT DISTINCT stack, function FROM kymo_folded),
rates AS (
    SELECT service, old_version, new_version, function,
           CAST(round(sum(CASE WHEN version = old_version THEN weight ELSE 0 END) / old_seconds)
                AS BIGINT) AS old_rate,
           CAST(round(sum(CASE WHEN version = new_version THEN weight ELSE 0 END) / new_seconds)
                AS BIGINT) AS new_rate
    FROM by_version JOIN leaves USING (stack) JOIN pairs USING (service)
    GROUP BY service, old_version, new_version, old_seconds, new_seconds, function
)
SELECT *, new_rate - old_rate AS growth
FROM rates
ORDER BY growth DESC, service, function
LIMIT 100
