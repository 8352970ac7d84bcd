import os
import shutil
from pathlib import Path

import pytest
from hypothesis import Phase, settings

from yanswers_dag.embeddings.encoder_files import FILES
from yanswers_dag.home import Home

# Shrinking a failure of the slower properties would take many minutes.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


def missing(reason):
    """Skips for users; in CI, everything that tests need must be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in ("YANSWERS_HOME", "DAGSTER_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        missing("needs the real communities and recorded responses, which are not distributed")
    return SHARED


@pytest.fixture(scope="session")
def program():
    def find(name):
        return shutil.which(name) or missing(f"needs {name} on the PATH")

    return find


@pytest.fixture
def page(program):
    """A page in a real, headless browser."""
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=quiet)
        yield browser.new_page()
        browser.close()


@pytest.fixture(scope="session")
def sentence_model():
    """The name of a real model, which the hub's client has now cached."""
    name = "Xenova/all-MiniLM-L6-v2"
    try:
        from huggingface_hub import hf_hub_download

        for file in FILES:
            hf_hub_download(name, file)
    except Exception as error:
        missing(f"needs the embeddings extra, and {name} from the Hugging Face hub: {error}")
    return name
