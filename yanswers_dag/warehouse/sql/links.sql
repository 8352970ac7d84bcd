-- The poster-replier graph: one row for each answer whose asker and author are both known.
SELECT asker.person AS asker, answerer.person AS answerer
FROM first_replies
JOIN questions USING (question_id)
JOIN posters AS asker ON asker.user_id = questions.asker_id
JOIN posters AS answerer ON answerer.user_id = first_replies.user_id;
