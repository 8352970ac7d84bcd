"""A real Gitea on loopback, with one repository."""

import os
import pwd
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import requests

from yanswers_dag_tests.defs.support import free_port, listens, wait_for

# It calls nobody, and its pages are short so that every list has several.
CONFIG = """
WORK_PATH = {folder}
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[api]
MAX_RESPONSE_ITEMS = 5
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[indexer]
ISSUE_INDEXER_TYPE = db
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
[log]
LEVEL = error
"""
PASSWORD = "only-on-loopback-1"


class Gitea:
    def __init__(self, url, token, database):
        self.url, self.token, self._database = url, token, database
        self.source = f"issues:{url}/owner/kettle"
        self.call("POST", "/user/repos", name="kettle", auto_init=True)

    def call(self, method, path, user="owner", **body):
        headers = {"Authorization": f"token {self.token}", "Sudo": user}
        url = f"{self.url}/api/v1{path}"
        response = requests.request(method, url, json=body, headers=headers, timeout=60)
        assert response.ok, response.text
        return response.json() if response.content else None

    def repository(self, method, path="", user="owner", **body):
        return self.call(method, f"/repos/owner/kettle{path}", user, **body)

    def add_user(self, name):
        account = {"email": f"{name}@example.org", "password": PASSWORD}
        return self.call(
            "POST", "/admin/users", username=name, must_change_password=False, **account
        )

    def age(self, number, seconds):
        """Moves an issue and its comments into the past, which the API cannot do."""
        older = "SET created_unix = created_unix - :by, updated_unix = updated_unix - :by"
        values = {"by": seconds, "number": number}
        with closing(sqlite3.connect(self._database, timeout=60)) as database, database:
            issue = 'SELECT id FROM issue WHERE "index" = :number'
            database.execute(f"UPDATE issue {older} WHERE id = ({issue})", values)
            database.execute(f"UPDATE comment {older} WHERE issue_id = ({issue})", values)


@contextmanager
def running_gitea(program):
    # Gitea is not to be run as root, so root runs a copy as nobody, in a folder of nobody's.
    account = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    other = {} if os.getuid() else {"user": account.pw_uid, "group": account.pw_gid}
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        config = folder / "app.ini"
        config.write_text(CONFIG.format(folder=folder, port=port, user=account.pw_name))
        if other:
            program = shutil.copy(program, folder)
            for path in (folder, config):
                shutil.chown(path, **other)
        command = [program, "--config", config]
        environment = {"PATH": os.defpath, "HOME": name, "USER": account.pw_name}
        options = {"env": environment, "cwd": folder, **other}
        with subprocess.Popen([*command, "web"], **options) as server:
            try:
                wait_for(lambda: listens(port) or server.poll() is not None)
                owner = f"--username owner --password {PASSWORD} --email owner@example.org"
                create = f"admin user create --admin --access-token {owner}".split()
                said = subprocess.check_output([*command, *create], text=True, **options)
                [token] = (word for word in said.split() if len(word) == 40)
                yield Gitea(f"http://127.0.0.1:{port}", token, folder / "gitea.db")
            finally:
                server.kill()
