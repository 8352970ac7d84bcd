-- Each category that the report may name, largest first, with who answered there lately.
WITH since AS (
    SELECT max(asked_at) - to_hours(24 * $active_days) AS moment FROM questions
),
asked AS (
    SELECT category, count(*) FILTER (asked_at >= moment) AS recent_questions
    FROM questions, since
    GROUP BY category
    -- A report on a public community gets forwarded, so it keeps its private corners out.
    HAVING NOT bool_or(restricted) OR (SELECT bool_and(restricted) FROM questions)
),
active AS (
    SELECT q.category, a.user_id, count(*) AS answers
    FROM answers AS a
    JOIN questions AS q USING (question_id), since
    WHERE a.answered_at >= moment AND NOT coalesce(a.user_id = q.asker_id, false)
    GROUP BY ALL
),
leading_people AS (
    SELECT
        category,
        sum(active.answers)::BIGINT AS recent_answers,
        list(
            {'user_id': user_id, 'name': name, 'answers': active.answers}
            ORDER BY active.answers DESC, user_id
        ) FILTER (user_id IS NOT NULL)[:$leaders] AS leaders
    FROM active
    LEFT JOIN user_stats USING (user_id)
    GROUP BY category
)
SELECT
    category_stats.* REPLACE (coalesce(post_length, 0) AS post_length),
    recent_questions,
    coalesce(recent_answers, 0) AS recent_answers,
    coalesce(leaders, []) AS leaders,
    coalesce(leaders[1].answers, 0) AS leader_answers
FROM category_stats
JOIN asked USING (category)
LEFT JOIN leading_people USING (category)
ORDER BY questions DESC, category;
