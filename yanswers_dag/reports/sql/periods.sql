-- $unit is day, week, month, quarter or year.
SELECT
    date_trunc($unit, asked_at AT TIME ZONE 'UTC') AS starts_at,
    count(*) AS questions,
    count(*) FILTER (answers = 0) AS unanswered
FROM asked
GROUP BY ALL
ORDER BY ALL;
