-- One row for each question, for the other queries to share.
-- Askers do not wait for their own answers. An answer older than its question was moved there.
CREATE TEMP TABLE threads AS
WITH replies AS (
    SELECT
        question_id,
        a.accepted,
        epoch(a.answered_at) - epoch(q.asked_at) AS delay_seconds,
        coalesce(a.user_id = q.asker_id, false) OR delay_seconds < 0 AS untimed
    FROM answers AS a
    JOIN questions AS q USING (question_id)
),
by_question AS (
    SELECT
        question_id,
        count(*) AS answers,
        min(delay_seconds) FILTER (NOT untimed) AS first_seconds,
        min(delay_seconds) FILTER (NOT untimed AND accepted) AS best_seconds
    FROM replies
    GROUP BY question_id
)
SELECT asked_at, closed, coalesce(answers, 0) AS answers, first_seconds, best_seconds
FROM questions
LEFT JOIN by_question USING (question_id);
