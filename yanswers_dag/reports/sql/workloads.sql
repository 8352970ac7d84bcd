SELECT answers
FROM user_stats
WHERE answers > 0
ORDER BY answers DESC;
