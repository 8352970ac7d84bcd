-- Each category that the report may name, largest first.
-- A report on a public community gets forwarded, so it keeps its private corners out.
SELECT * REPLACE (coalesce(post_length, 0) AS post_length)
FROM category_stats
WHERE category NOT IN (SELECT category FROM questions WHERE restricted)
    OR (SELECT bool_and(restricted) FROM questions)
ORDER BY questions DESC, category;
