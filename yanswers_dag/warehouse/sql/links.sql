-- The poster-replier graph: one row for each answer whose asker and author are both known.
SELECT asker.person AS asker, answerer.person AS answerer
FROM answers
JOIN questions USING (question_id)
JOIN people AS asker ON asker.user_id = questions.asker_id
JOIN people AS answerer ON answerer.user_id = answers.user_id;
