-- Each column counts one kind of fault.
SELECT
    (SELECT count(*) FROM answers ANTI JOIN questions USING (question_id))
        AS "answers without their question",
    (SELECT count(*) FROM questions ANTI JOIN category_stats USING (category))
        AS "questions whose category has no statistics",
    (
        SELECT count(user_id)
        FROM (SELECT user_id FROM answers UNION ALL SELECT asker_id FROM questions)
        ANTI JOIN user_stats USING (user_id)
    ) AS "posts whose author has no statistics";
