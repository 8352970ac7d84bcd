-- The last row holds every thread of $longest answers or more.
SELECT least(answers, $longest) AS answers, count(*) AS questions
FROM asked
GROUP BY ALL
ORDER BY ALL;
