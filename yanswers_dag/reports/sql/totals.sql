WITH of_threads AS (
    SELECT
        count(*) AS questions,
        coalesce(sum(answers), 0)::BIGINT AS answers,
        count(*) FILTER (answers = 0) AS unanswered,
        count(*) FILTER (answers = 0 AND closed) AS closed_unanswered,
        -- Not quite all, since a day on which the clocks change is not 24 hours long.
        coalesce(avg((first_seconds % 86400 = 0)::INT) >= 0.95, false) AS whole_days
    FROM asked
),
of_people AS (
    SELECT
        count(*) FILTER (questions > 0) AS askers,
        count(*) FILTER (answers > 0) AS answerers,
        count(*) FILTER (questions > 0 AND answers = 0) AS only_ask,
        count(*) FILTER (questions > 0 AND answers > 0) AS ask_and_answer,
        count(*) FILTER (questions = 0 AND answers > 0) AS only_answer
    FROM user_stats
),
of_questions AS (
    SELECT
        count(*) AS threads,
        min(asked_at AT TIME ZONE 'UTC') AS first_asked_at,
        max(asked_at AT TIME ZONE 'UTC') AS last_asked_at,
        count(distinct category) AS categories,
        bool_and(restricted) AS all_restricted,
        mode(nullif(regexp_extract(url, '^https?://([\w.-]+)(:\d+)?/', 1), '')) AS site
    FROM questions
)
FROM of_threads, of_people, of_questions;
