-- `thread_topics` says which topics are whose. Topics and people are numbered in the order of their
-- names and ids, since numbers are several times quicker to group and sort than text.
CREATE TEMP TABLE topic_numbers AS
SELECT topic, row_number() OVER (ORDER BY topic)::INT AS topic_number
FROM (SELECT DISTINCT topic FROM thread_topics);

CREATE TEMP TABLE answerers AS
SELECT
    user_id,
    name,
    row_number() OVER (ORDER BY user_id)::INT AS person,
    last_answered_at >= getvariable('lately') AND user_id NOT IN (FROM core) AS is_free
FROM user_stats
WHERE answers > 0;

-- Each person's answers on each topic. Unknown users are one null person.
CREATE TEMP TABLE answered AS
SELECT
    topic_number,
    person,
    count(*)::INT AS ever,
    count(*) FILTER (answered_at >= getvariable('past_year'))::INT AS this_year,
    count(*) FILTER (answered_at >= getvariable('lately'))::INT AS lately
FROM (SELECT question_id, answered_at, person FROM first_replies LEFT JOIN answerers USING (user_id))
JOIN (SELECT question_id, topic_number FROM thread_topics JOIN topic_numbers USING (topic))
    USING (question_id)
GROUP BY ALL;

-- Each topic with a question in the past year, largest first.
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
totals AS (
    SELECT topic_number, sum(lately)::BIGINT AS recent_answers FROM answered GROUP BY topic_number
),
leading_rows AS (
    SELECT
        topic_number,
        person,
        lately,
        row_number() OVER (PARTITION BY topic_number ORDER BY lately DESC, person) AS place
    FROM answered
    WHERE lately > 0 AND person IS NOT NULL
    QUALIFY place <= getvariable('most')
),
-- They know the topic and are still about, but carry neither it nor the community.
recruit_rows AS (
    SELECT
        topic_number,
        person,
        this_year,
        row_number() OVER (PARTITION BY topic_number ORDER BY this_year DESC, person) AS place
    FROM answered
    SEMI JOIN (FROM answerers WHERE is_free) USING (person)
    ANTI JOIN (FROM leading_rows WHERE place = 1) USING (topic_number, person)
    WHERE this_year > 0
    QUALIFY place <= getvariable('most')
),
leaders AS (
    SELECT
        topic_number,
        list({'user_id': user_id, 'name': name, 'answers': lately} ORDER BY place) AS leaders
    FROM leading_rows
    JOIN answerers USING (person)
    GROUP BY topic_number
),
recruits AS (
    SELECT
        topic_number,
        list({'user_id': user_id, 'name': name, 'answers': this_year} ORDER BY place) AS recruits
    FROM recruit_rows
    JOIN answerers USING (person)
    GROUP BY topic_number
)
SELECT
    asked.*,
    coalesce(recent_answers, 0) AS recent_answers,
    coalesce(leaders, []) AS leaders,
    coalesce(recruits, []) AS recruits
FROM asked
JOIN topic_numbers USING (topic)
LEFT JOIN totals USING (topic_number)
LEFT JOIN leaders USING (topic_number)
LEFT JOIN recruits USING (topic_number)
ORDER BY questions DESC, topic;

-- What each person has answered most, ever.
CREATE TEMP TABLE subjects AS
SELECT user_id, topic, ever AS answers
FROM answered
JOIN answerers USING (person)
JOIN topic_numbers USING (topic_number)
QUALIFY row_number() OVER (PARTITION BY person ORDER BY ever DESC, topic_number) <= getvariable('most')
ORDER BY person, ever DESC, topic_number;
