"""Reaches a Competition's site over HTTP, as its participants would."""

import html
import http.client
import re
from contextlib import closing, suppress
from datetime import UTC, datetime

import requests

from podium.api import participant
from podium.api.participant import Member, ParticipantSpec
from podium.kube.resources import COMPETITIONS, DEPLOYMENTS, PARTICIPANTS, PODS, SERVICES
from podium.site.tickets import Ticket
from tests.cluster import kube
from tests.cluster.kube import condition, until


class Visitor(requests.Session):
    """Sends requests to the site in one HTTP session, optionally with a token and a client address."""

    def __init__(self, url, token=None, address=None):
        super().__init__()
        self.url, self.token, self.trust_env = url, token, False
        self.headers["Connection"] = "close"  # or a request could reuse a connection that the server is closing
        self.headers.update({"Authorization": token and f"Bearer {token}", "X-Forwarded-For": address})

    def request(self, method, path, **options):
        return super().request(method, self.url + path, timeout=120, **options)

    def read(self, path):
        response = self.get(f"/api/v1{path}")
        assert response.ok, response.text
        return response.json()

    def upload(self, phase, data="score: 1", filename="answer", query=None, **options):
        query = {"filename": filename, **(query or {})}
        return self.post(f"/api/v1/phases/{phase}/submissions", params=query, data=data, **options)

    def submit(self, *arguments, **options):
        response = self.upload(*arguments, **options)
        assert response.status_code == 201, response.text
        return response.json()["name"]

    def announce(self, phase, size):
        """Sends only the headers of an upload of `size` bytes, and returns the response's status."""
        with closing(http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=60)) as connection:
            headers = {"Content-Length": str(size)} | ({"Authorization": f"Bearer {self.token}"} if self.token else {})
            connection.request("POST", f"/api/v1/phases/{phase}/submissions?filename=answer", headers=headers)
            return connection.getresponse().status

    def sees(self, name, state):
        """Waits until the site shows the Submission in this state, and returns the API's view of it."""

        def view():
            return self.read(f"/submissions/{name}")

        until(lambda: view()["state"] == state, lambda: f"{state}: {view()}")
        return view()

    def csrf(self, page="/sign-in"):
        return re.search(r'name="csrf" value="(\w+)"', self.get(page).text)[1]

    def everything(self, phase, *submissions):
        """Returns the text of every page and API response about the Phase and Submissions, and of the linked files."""
        views = ["/phases", "/submissions", *(f"/submissions/{name}" for name in submissions)]
        api = [*views, f"/phases/{phase}/leaderboard", f"/phases/{phase}/leaderboard.csv"]
        api += [f"/submissions/{name}/{part}" for name in submissions for part in ("logs", "files")]
        pages = ["/", f"/submit?phase={phase}", f"/leaderboard/{phase}", *views]
        responses = [self.get(path) for path in (*pages, *(f"/api/v1{path}" for path in api))]
        links = {link for response in responses for link in re.findall(r'"(/results/[^"]+)"', response.text)}
        responses += [self.get(html.unescape(link)) for link in links]
        assert not [response.url for response in responses if response.status_code >= 500]
        return "\n".join(f"{response.headers}\n{response.text}" for response in responses)


class Site:
    """Waits for a Competition's site to run, and exposes it to the tests.

    It uses a NodePort, because a port-forward dies when the server drops one connection.
    """

    def __init__(self, scenario, competition="contest"):
        self.scenario, self.competition, self.name = scenario, competition, f"{competition}-site"
        status = scenario.wait(
            competition,
            lambda status: condition({"status": status}, "SiteConfigured").get("status") == "True",
            COMPETITIONS,
        )
        self.key = status["site"]["key"]
        until(lambda: scenario.get(DEPLOYMENTS, self.name), "the site's Deployment")
        self._rolled_out()
        addresses = kube.request("GET", "/api/v1/nodes")["items"][0]["status"]["addresses"]
        self.host = next(address["address"] for address in addresses if address["type"] == "InternalIP")
        self.url = self._expose(f"{competition}-node-port")

    def await_rollout(self):
        """Waits until only the newest pods are left, and they answer."""
        self._rolled_out()
        replicas = self.scenario.get(DEPLOYMENTS, self.name)["spec"]["replicas"]
        until(lambda: len(self.pods()) == replicas, "the old pods to go")
        until(lambda: self._answers(self.url), f"{self.url} to answer")

    def pods(self):
        labels = f"podium.dev/role=site,podium.dev/competition={self.competition}"
        return {pod["metadata"]["name"]: pod for pod in self.scenario.list(PODS, labels)}

    def replica_urls(self):
        """Returns an address for each replica alone."""
        for pod in (pods := self.pods()):
            kube.request("PATCH", PODS.path(self.scenario.namespace, pod), {"metadata": {"labels": {"replica": pod}}})
        return [self._expose(pod, {"replica": pod}) for pod in pods]

    def visitor(self, token=None, address=None, url=None):
        return Visitor(url or self.url, token, address)

    def enrol(self, name, approved=True):
        """Creates a Participant, and returns a Visitor with its token."""
        token = participant.new_token()
        member = Member(name="first", token_hash=participant.token_hash(token))
        spec = ParticipantSpec(competition=self.competition, name=name, approved=approved, members=[member])
        kube.request("POST", PARTICIPANTS.path(self.scenario.namespace), participant.manifest(spec))
        return self.signed_in(token)

    def signed_in(self, token):
        # Poll from a separate address: the site of an older release counts each early try as a wrong token.
        until(lambda: self.visitor(token, token[-12:]).get("/api/v1/me").ok, "the site to know the token")
        return self.visitor(token)

    def link(self, visitor, submission, path):
        """Signs a link to a run's file, to imitate one that the site issued before the file was withheld."""
        run, holder = self.scenario.status(submission)["runs"][0], participant.token_hash(visitor.token)
        ticket = Ticket.issue(self.key, holder, run["results"], path, datetime.now(UTC))
        return f"/results/{ticket}/{submission}/{run['phase']}/{path}"

    def shell(self, script):
        return self.scenario.kubectl("exec", f"deployment/{self.name}", "--", "sh", "-c", script).stdout

    def peak_memory(self):
        return max(map(int, re.findall(r"VmHWM:\s+(\d+)", self.shell("cat /proc/[0-9]*/status; true")))) << 10

    def _rolled_out(self):
        self.scenario.kubectl("rollout", "status", f"deployment/{self.name}", "--timeout", f"{kube.TIMEOUT}s")

    def _expose(self, name, selector=None):
        service = self.scenario.get(SERVICES, self.name)["spec"]
        spec = {"type": "NodePort", "selector": selector or service["selector"], "ports": service["ports"]}
        url = f"http://{self.host}:{self.scenario.create(SERVICES, name, spec=spec)['spec']['ports'][0]['nodePort']}"
        until(lambda: self._answers(url), f"{url} to answer")
        return url

    def _answers(self, url):
        with suppress(requests.ConnectionError):
            return self.visitor(url=url).get("/healthz").ok
        return False
