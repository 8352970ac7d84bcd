-- What each person has done in each category. Deleted and unknown users are left out.
CREATE TABLE user_category_stats AS
SELECT
    user_id,
    category,
    count(*) FILTER (answered_at IS NULL) AS questions,
    count(answered_at) AS answers,
    count(*) FILTER (accepted) AS accepted,
    max(answered_at) AS last_answered_at
FROM (
    SELECT user_id, category, answered_at, accepted
    FROM first_replies
    JOIN questions USING (question_id)
    UNION ALL
    SELECT asker_id, category, NULL, false FROM questions
)
WHERE user_id IS NOT NULL
GROUP BY user_id, category;
