-- One row for each thread that is a question, for the other queries to share.
-- An answer older than its question was moved there, and measures no wait.
CREATE TEMP TABLE asked AS
WITH accepted AS (
    SELECT question_id, min(answered_at) AS best_at
    FROM answers
    JOIN questions USING (question_id)
    WHERE accepted AND answered_at >= asked_at AND NOT coalesce(user_id = asker_id, false)
    GROUP BY question_id
)
SELECT
    asked_at,
    closed,
    if(first_answered_at IS NULL, 0, answers) AS answers,
    if(first_answered_at >= asked_at, epoch(first_answered_at) - epoch(asked_at), NULL)
        AS first_seconds,
    epoch(best_at) - epoch(asked_at) AS best_seconds
FROM questions
JOIN threads USING (question_id)
LEFT JOIN accepted USING (question_id)
WHERE is_question;
