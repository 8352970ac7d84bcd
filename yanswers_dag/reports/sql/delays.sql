SELECT first_seconds, best_seconds
FROM threads
WHERE first_seconds IS NOT NULL;
