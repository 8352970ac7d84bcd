-- The z-score is how far someone's answers outnumber their questions, in standard deviations of
-- a person who does either by the toss of a coin.
CREATE TABLE user_stats AS
SELECT
    user_id,
    name,
    questions,
    answers,
    accepted,
    (answers - questions) / sqrt(greatest(answers + questions, 1)) AS z_score,
    hits_authority,
    expertise_rank,
    first_seen_at,
    last_seen_at,
    last_answered_at
FROM posters
JOIN graph_scores USING (person)
ORDER BY person;
