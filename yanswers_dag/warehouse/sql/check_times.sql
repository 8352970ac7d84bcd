-- Each column counts one kind of fault.
WITH posts AS (
    SELECT asked_at AS posted_at FROM questions UNION ALL SELECT answered_at FROM answers
)
SELECT *
FROM (
    SELECT
        count(*) FILTER (posted_at IS NULL) AS "posts without a time",
        -- A missing time often reaches an export as 0, which is 1970.
        count(*) FILTER (posted_at < TIMESTAMPTZ '1971-01-01 00:00:00+00')
            AS "posts from 1970 or before",
        count(*) FILTER (posted_at > now() + INTERVAL 1 DAY) AS "posts from the future"
    FROM posts
), (
    -- Sites that merge duplicate questions leave a few such answers. More than one in twenty
    -- suggests that the two tables are in different time zones.
    SELECT CASE WHEN early > 2 AND early > total / 20 THEN early ELSE 0 END
        AS "answers older than their question, more than merged threads explain"
    FROM (
        SELECT count(*) FILTER (answered_at < asked_at) AS early, count(*) AS total
        FROM answers
        JOIN questions USING (question_id)
    )
);
