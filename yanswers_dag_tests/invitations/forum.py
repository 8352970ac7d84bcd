"""A home that crawls the fake forum and sends it private messages, with a log of what arrived."""

import json
import re
import time
from dataclasses import dataclass

from yanswers_dag.ingest.crawl import crawl
from yanswers_dag.invitations.invite import invite
from yanswers_dag_tests.building import update_router
from yanswers_dag_tests.sources.sites.fakes.community import DAY, Community
from yanswers_dag_tests.sources.sites.fakes.crawling import configure
from yanswers_dag_tests.sources.sites.fakes.discourse import FakeDiscourse

HELPERS = [8, 9, 10, 11, 12]


@dataclass
class Arrival:
    user_id: int
    question_ids: list[int]
    text: str


class Forum(FakeDiscourse):
    """Five people have been answering for a month. `ask` adds a question that is due."""

    def __init__(self, home):
        super().__init__(Community("hops", "malt", "staff"))
        self.home, self.arrivals = home, []
        # Called with each message as it arrives.
        self.on_arrival = lambda arrival: None
        community = self.community
        community["staff"].restricted = True
        community.now = int(time.time()) - 33 * DAY
        # At all hours of the day, so that nobody has quiet hours.
        for i in range(15):
            thread = community.ask(["hops", "malt"][i % 2], 1 + i % 3, after=2 * DAY - 5000)
            community.answer(thread, HELPERS[i % 5])
        community.now = int(time.time()) - 30 * 3600
        self.configure()

    def configure(self, **settings):
        configure(self.home, self, max_wait_seconds=5)
        rules = {"channel": "discourse", "min_age_minutes": 30, "people_per_round": 5, "rounds": 1}
        rules |= {"daily_cap": 50, "quiet_hours": False, "min_chance": 0, "core_share": 1}
        lines = [f"{name} = {json.dumps(value)}" for name, value in (rules | settings).items()]
        with self.home.settings_file.open("a") as file:
            file.write("\n".join(["", "[invitations]", *lines]))

    def ask(self):
        return self.community.ask("hops")

    def crawl(self):
        return crawl(self.home, self.source, None)

    def learn(self):
        self.crawl()
        update_router(self.home)

    def send(self):
        """The run's result. `arrivals` then holds its messages alone."""
        self.arrivals.clear()
        return invite(self.home, send=True)

    @property
    def written_to(self):
        return sorted(arrival.user_id for arrival in self.arrivals)

    def reply(self, user_id, text):
        conversation = self.messages.find(recipients=[self.community.user(user_id)])
        self.messages.reply(conversation, user_id, text)

    def _send(self, request, viewer):
        reply = super()._send(request, viewer)
        if reply.status == 200:
            text = request.form["raw"]
            asked = [int(i) for i in re.findall(r"/forum/t/(?:[\w-]+/)?(\d+)", text)]
            for user in self.messages.find(id=reply.body["topic_id"]).recipients:
                self.arrivals.append(Arrival(user.id, asked, text))
                self.on_arrival(self.arrivals[-1])
        return reply
