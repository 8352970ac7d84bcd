-- Each column counts one kind of fault.
SELECT *
FROM (
    SELECT
        count(*) FILTER (coalesce(question_id, '') = '') AS "questions without an id",
        count(question_id) - count(DISTINCT question_id) AS "repeated question ids"
    FROM questions
), (
    SELECT
        count(*) FILTER (coalesce(answer_id, '') = '') AS "answers without an id",
        count(answer_id) - count(DISTINCT answer_id) AS "repeated answer ids"
    FROM answers
);
