"""Finds topics in questions' text: the words and pairs of words that many titles have."""

import polars as pl

from yanswers_dag.retrieval.stop_words import STOP_WORDS

MOST_TOPICS = 40
LATEST_QUESTIONS = 5_000  # Topics are found in these, so that they are today's.
FEWEST_TITLES, LARGEST_SHARE = 5, 0.2
# A title's subject comes up in its body this many times as often as in others. "The" does not.
LEAST_LIFT = 2
_WORD = r"\w+"
# Common in titles about anything. They may still be half of a pair, as in "data set".
_VAGUE = """
    add adding allowed apply available change create creating custom data day different enter error
    failed file long multiple name non number open option question required run running set show
    small time
""".split()  # noqa: SIM905


def keyphrases(questions: pl.LazyFrame) -> pl.DataFrame:
    """`question_id` and `topic`, for each topic that a question's title has."""
    latest = questions.sort("asked_at").tail(LATEST_QUESTIONS).collect()
    in_titles = _phrases(latest.lazy(), "title").collect()
    found = (
        in_titles.group_by("phrase")
        .agg(titles=pl.len(), topic=pl.col("written").mode().min())
        .filter(pl.col("titles").is_between(FEWEST_TITLES, LARGEST_SHARE * len(latest)))
        .filter(~pl.any_horizontal(pl.col("phrase", "topic").str.to_lowercase().is_in(_VAGUE)))
        # Two words name a topic better than one.
        .with_columns(worth=pl.col("titles") * (1 + 2 * pl.col("phrase").str.contains(" ")))
        .sort("worth", "phrase", descending=[True, False])
        .head(5 * MOST_TOPICS)
    )
    found = _distinct(_on_subject(found, in_titles, latest)).head(MOST_TOPICS)
    everywhere = _phrases(questions, "title").join(found.lazy(), on="phrase")
    return everywhere.select("question_id", "topic").collect()


def _phrases(questions: pl.LazyFrame, column: str) -> pl.LazyFrame:
    """Each text's words and pairs, as `written` and as a `phrase` without case or ending."""
    word, lower = pl.col("word"), pl.col("word").str.to_lowercase()
    tells = (
        ~lower.is_in(list(STOP_WORDS)) & word.str.contains(r"\p{L}") & (word.str.len_chars() > 1)
    )
    words = (
        questions.select("question_id", word=pl.col(column).str.head(1_000).str.extract_all(_WORD))
        .explode("word")
        .select("question_id", word=pl.when(tells).then(word))
    )
    same_text = pl.col("question_id") == pl.col("question_id").shift(-1)
    pair = pl.when(same_text).then(pl.concat_str(word, word.shift(-1), separator=" "))
    return (
        pl.concat([words.select("question_id", written=each) for each in (word, pair)])
        .drop_nulls()
        .with_columns(
            phrase=pl.col("written")
            .str.to_lowercase()
            .str.replace(r"(\w\w[^s\W])s$|(\w{4})ing$", "$1$2")
        )
        .unique(["question_id", "phrase"], keep="first")
    )


def _on_subject(found: pl.DataFrame, in_titles: pl.DataFrame, latest: pl.DataFrame) -> pl.DataFrame:
    """Drops the small words of any language, where there are bodies to tell them by."""
    with_body = latest.filter(pl.col("body") != "")
    if 2 * len(with_body) < len(latest):
        return found
    in_bodies = _phrases(with_body.lazy(), "body").join(found.lazy(), on="phrase", how="semi")
    bodies = in_bodies.collect()
    both = bodies.join(in_titles, on=["question_id", "phrase"], how="semi")
    lift = pl.col("both") / pl.col("titles") / (pl.col("bodies") / len(with_body))
    return (
        found.join(bodies.group_by("phrase").len("bodies"), on="phrase", maintain_order="left")
        .join(both.group_by("phrase").len("both"), on="phrase", maintain_order="left")
        .filter(lift >= LEAST_LIFT)
    )


def _distinct(found: pl.DataFrame) -> pl.DataFrame:
    """Drops a word that mostly comes in one pair."""
    titles = dict(found.select("phrase", "titles").rows())
    pairs = {phrase: phrase.split() for phrase in titles if " " in phrase}
    repeats = [
        word
        for pair, words in pairs.items()
        for word in words
        if 2 * titles[pair] > titles.get(word, 0)
    ]
    return found.filter(~pl.col("phrase").is_in(repeats))
