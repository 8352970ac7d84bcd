"""The stage that scores the models and publishes `reports/evaluation.json`."""

import json
from pathlib import Path

from yanswers_dag.home import Home
from yanswers_dag.models.layout import LAYOUT
from yanswers_dag.pipeline.encoder import fetch_encoder
from yanswers_dag.pipeline.learn import crawl_to_learn_from
from yanswers_dag.settings import load_settings
from yanswers_dag.store import builds
from yanswers_dag.store.atomic import publish_text


def evaluate(home: Home) -> builds.Build:
    raw, clusters = crawl_to_learn_from(home), load_settings(home).cascade.clusters
    encoder = fetch_encoder(home)

    def make(folder: Path) -> builds.Summary:
        from yanswers_dag.evaluation.results import evaluation_of, headline
        from yanswers_dag.pipeline.embeddings import embedded_state
        from yanswers_dag.pipeline.live_state import paper_features, whole_state

        index, features = embedded_state(home, raw, encoder), paper_features(whole_state(home, raw))
        results = {"made_up": raw.made_up, **evaluation_of(index, features, clusters)}
        text = json.dumps(results, indent=1, allow_nan=False)
        (folder / home.evaluation.name).write_text(text, encoding="utf-8")
        return headline(results)

    inputs = raw.fingerprint, clusters, encoder.fingerprint
    build = builds.ensure(home, "evaluation", builds.fingerprint_of(LAYOUT, *inputs), make)
    publish_text(build.path / home.evaluation.name, home.evaluation)
    return build
