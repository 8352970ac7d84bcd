-- Everyone who has posted, numbered from 0 for the graph. Not stored.
CREATE TEMP TABLE people AS
SELECT
    user_id,
    -- The latest name. Ties go by the name, so that every build gives the same one.
    max((posted_at, name)) FILTER (name <> '')[2] AS name,
    count(*) FILTER (NOT is_answer) AS questions,
    count(*) FILTER (is_answer) AS answers,
    count(*) FILTER (accepted) AS accepted,
    min(posted_at) AS first_seen_at,
    max(posted_at) AS last_seen_at,
    max(posted_at) FILTER (is_answer) AS last_answered_at,
    (row_number() OVER (ORDER BY user_id) - 1)::INTEGER AS person
FROM (
    SELECT user_id, user_name AS name, answered_at AS posted_at, true AS is_answer, accepted
    FROM answers
    UNION ALL
    SELECT asker_id, asker_name, asked_at, false, false FROM questions
)
WHERE user_id IS NOT NULL
GROUP BY user_id;
