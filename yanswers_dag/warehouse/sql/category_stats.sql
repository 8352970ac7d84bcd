-- Each category's counts and its signature: thread length, post length and asker/replier overlap.
CREATE TABLE category_stats AS
WITH texts AS (
    SELECT question_id, count(*) FILTER (body <> '') AS with_text, sum(length(body)) AS characters
    FROM answers
    GROUP BY question_id
),
totals AS (
    SELECT
        category,
        count(*) AS questions,
        sum(threads.answers)::BIGINT AS answers,
        sum(replies)::BIGINT AS replies,
        count(*) FILTER (is_question AND first_answered_at IS NULL) AS unanswered,
        sum(characters) / nullif(sum(with_text), 0) AS post_length
    FROM questions
    JOIN threads USING (question_id)
    LEFT JOIN texts USING (question_id)
    GROUP BY category
),
members AS (
    SELECT
        category,
        count(*) FILTER (questions > 0) AS askers,
        count(*) FILTER (answers > 0) AS answerers,
        -- The cosine between people's counts of questions and their counts of answers.
        sum(questions * answers)
            / nullif(sqrt(sum(questions * questions) * sum(answers * answers)), 0) AS overlap
    FROM user_category_stats
    GROUP BY category
)
SELECT
    category,
    questions,
    answers,
    unanswered,
    coalesce(askers, 0) AS askers,
    coalesce(answerers, 0) AS answerers,
    replies / questions AS thread_length,
    post_length,
    overlap,
    replies
FROM totals
LEFT JOIN members USING (category)
ORDER BY category;
