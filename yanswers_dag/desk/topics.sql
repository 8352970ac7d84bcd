-- Each topic with a question in the past year, largest first. `thread_topics` says which are whose.
CREATE TEMP TABLE answered AS
SELECT topic, user_id, answered_at
FROM first_replies
JOIN thread_topics USING (question_id);

CREATE TEMP TABLE topic_stats AS
WITH asked AS (
    SELECT
        topic,
        min(kind) AS kind,
        count(*) AS questions,
        count(*) FILTER (first_answered_at IS NULL) AS unanswered,
        count(*) FILTER (asked_at >= getvariable('lately')) AS recent_questions,
        median(epoch(first_answered_at) - epoch(asked_at))
            FILTER (first_answered_at >= asked_at) AS wait_seconds
    FROM thread_topics
    JOIN questions USING (question_id)
    JOIN threads USING (question_id)
    WHERE is_question AND asked_at >= getvariable('past_year')
    GROUP BY topic
),
people AS (
    SELECT
        topic,
        user_id,
        count(*) AS this_year,
        count(*) FILTER (answered_at >= getvariable('lately')) AS lately
    FROM answered
    WHERE answered_at >= getvariable('past_year')
    GROUP BY ALL
),
placed AS (
    SELECT
        people.*,
        name,
        last_answered_at >= getvariable('lately') AS is_active,
        row_number() OVER (PARTITION BY topic ORDER BY user_id IS NULL, lately DESC, user_id) AS place
    FROM people
    LEFT JOIN user_stats USING (user_id)
),
answering AS (
    SELECT
        topic,
        sum(lately)::BIGINT AS recent_answers,
        list({'user_id': user_id, 'name': name, 'answers': lately} ORDER BY place)
            FILTER (user_id IS NOT NULL AND lately > 0 AND place <= getvariable('most')) AS leaders,
        -- They know the topic and are still about, but carry neither it nor the community.
        list({'user_id': user_id, 'name': name, 'answers': this_year} ORDER BY this_year DESC, user_id)
            FILTER (
                is_active AND (place > 1 OR lately = 0) AND user_id NOT IN (FROM core)
            )[:getvariable('most')] AS recruits
    FROM placed
    GROUP BY topic
)
SELECT
    asked.*,
    coalesce(recent_answers, 0) AS recent_answers,
    coalesce(leaders, []) AS leaders,
    coalesce(recruits, []) AS recruits
FROM asked
LEFT JOIN answering USING (topic)
ORDER BY questions DESC, topic;

-- What each person has answered most, ever.
CREATE TEMP TABLE subjects AS
SELECT user_id, topic, count(*) AS answers
FROM answered
WHERE user_id IS NOT NULL
GROUP BY user_id, topic
QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY count(*) DESC, topic) <= getvariable('most')
ORDER BY user_id, answers DESC, topic;
