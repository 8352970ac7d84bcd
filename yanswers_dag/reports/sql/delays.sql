SELECT first_seconds, best_seconds
FROM asked
WHERE first_seconds IS NOT NULL;
