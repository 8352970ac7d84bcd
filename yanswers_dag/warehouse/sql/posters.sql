-- Everyone who has posted, numbered from 0 for the graph. Not stored.
CREATE TEMP TABLE posters AS
WITH seen AS (
    SELECT
        user_id,
        -- The latest name. Ties go by the name, so that every build gives the same one.
        max((posted_at, name)) FILTER (name <> '')[2] AS name,
        count(*) FILTER (asks) AS questions,
        min(posted_at) AS first_seen_at,
        max(posted_at) AS last_seen_at
    FROM (
        SELECT user_id, user_name AS name, answered_at AS posted_at, false AS asks FROM answers
        UNION ALL
        SELECT asker_id, asker_name, asked_at, true FROM questions
    )
    WHERE user_id IS NOT NULL
    GROUP BY user_id
),
answered AS (
    SELECT
        user_id,
        count(*) AS answers,
        count(*) FILTER (accepted) AS accepted,
        max(answered_at) AS last_answered_at
    FROM first_replies
    GROUP BY user_id
)
SELECT
    * REPLACE (coalesce(answers, 0) AS answers, coalesce(accepted, 0) AS accepted),
    (row_number() OVER (ORDER BY user_id) - 1)::INTEGER AS person
FROM seen
LEFT JOIN answered USING (user_id);
