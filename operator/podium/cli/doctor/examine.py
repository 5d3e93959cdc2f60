"""Gathers the facts: it surveys the cluster, and then tries out a throwaway Competition."""

import asyncio
import json
import secrets
from collections.abc import Callable
from contextlib import suppress

from podium.cli.doctor import pods
from podium.cli.doctor.facts import Facts, condition, fields_of
from podium.cli.doctor.survey import if_permitted, survey
from podium.cli.doctor.trial import Trial, polls, through_outages
from podium.cli.errors import explain
from podium.cli.status import status_of
from podium.contract import labels, volume
from podium.contract.objects import Json
from podium.kube.api import Api, ApiError
from podium.kube.execute import execute
from podium.kube.resources import CLAIMS, EVENTS, POD_TEMPLATES, PODS
from podium.kube.transfer import CONTAINER
from podium.kube.transfer_pod import pod_from

_BINDING_SECONDS = 3  # a volume that was made by hand binds at once, and needs no StorageClass
_SECOND_NODE_SECONDS = 20
_PROPAGATION_SECONDS = 65  # NFS can cache a folder's listing for 60

_PRINT_SCHEMAS = (
    "import json; from podium.api.crds import KINDS, schema; print(json.dumps({k.__name__: schema(k) for k in KINDS}))"
)
_WRITE = 'mkdir -p "$0" && echo "$2" >"$0/.new" && mv "$0/.new" "$0/$1"'
_READ = 'ls "$0" >/dev/null && cat "$0/$1"'
_FOLDER = f"{volume.MOUNT}/doctor"


class Examination:
    """Fills in the facts, and tells `report` what it is doing."""

    def __init__(self, api: Api, facts: Facts, report: Callable[[str], None]) -> None:
        self._api, self._facts, self._report, self._ns = api, facts, report, facts.request.namespace
        self._trial = Trial(api, facts.request, f"doctor-{secrets.token_hex(4)}")

    async def run(self) -> None:
        """Ends within the time-out, and then cleans up, also when it is cancelled."""
        facts, trial = self._facts, self._trial
        try:
            async with asyncio.timeout(facts.request.timeout):
                await survey(self._api, facts)
                if not (facts.missing_kinds or facts.namespace_exists is False or facts.missing_permissions):
                    await self._try_out()
        except TimeoutError:
            facts.timed_out = True
        except ApiError as error:
            if facts.missing_permissions is None:  # the survey failed, so there is nothing to report on
                raise
            facts.error = explain(error)
        finally:
            if trial.begun:
                self._report(f"Deleting Competition {trial.name}")
                facts.leftovers = await trial.remove()

    async def _try_out(self) -> None:
        facts, trial = self._facts, self._trial
        self._report(f"Creating Competition {trial.name} in namespace {self._ns}")
        async for competition in trial.begin():
            facts.competition = competition
        if condition(facts.competition, "Ready").get("status") != "True":
            return
        template = await self._api.get(POD_TEMPLATES, self._ns, f"{trial.name}-transfer")
        if not template:
            facts.error = f"The PodTemplate {trial.name}-transfer was deleted."
            return
        self._report("Mounting its volume")
        if not await self._start_first_pod(pod_from(template)):
            return
        self._report("Running Submissions")
        work = [self._submit(), *map(self._submit, facts.request.images), self._use_pods(pod_from(template))]
        try:
            async with asyncio.TaskGroup() as group:
                for each in work:
                    group.create_task(each)
        except* ApiError as errors:
            facts.error = " ".join({explain(error) for error in errors.exceptions if isinstance(error, ApiError)})

    async def _submit(self, image: str | None = None) -> None:
        async for status in self._trial.submit(image):
            if image:
                self._facts.image_submissions[image] = status
            else:
                self._facts.submission = status

    async def _start_first_pod(self, transfer_pod: Json) -> bool:
        facts = self._facts
        facts.first_pod = await self._create_pod(transfer_pod, apart=False)
        async for waited in polls():
            with through_outages():
                facts.first_pod = await self._refreshed(facts.first_pod)
                with if_permitted():
                    facts.claim = await self._api.get(CLAIMS, self._ns, self._trial.claim_name)
                    await self._note_warning(facts.claim)
            obstacle = pods.obstacle(facts.first_pod, facts)
            if not obstacle or obstacle.final or (pods.lacks_class(facts) and waited > _BINDING_SECONDS):
                break
        return not obstacle

    async def _start_second_pod(self, transfer_pod: Json) -> bool:
        facts = self._facts
        facts.second_pod = await self._create_pod(transfer_pod, apart=True)
        async for waited in polls():
            with through_outages():
                facts.second_pod = await self._refreshed(facts.second_pod)
            obstacle = pods.obstacle(facts.second_pod, facts)
            if not obstacle or obstacle.final or (not pods.node_of(facts.second_pod) and waited > _SECOND_NODE_SECONDS):
                break
        return not obstacle

    async def _use_pods(self, transfer_pod: Json) -> None:
        facts, token = self._facts, secrets.token_hex(8)
        try:
            _, facts.write_error = await self._run(facts.first_pod, "sh", "-c", _WRITE, _FOLDER, "first", token)
        except ApiError as error:
            facts.exec_error = error.message
            return
        facts.exec_error = ""
        schemas, _ = await self._run(facts.first_pod, "python", "-c", _PRINT_SCHEMAS)
        with suppress(ValueError):
            facts.operator_fields = fields_of(json.loads(schemas))
        is_shared = status_of(facts.competition or {}).get("volume", {}).get("shared")
        has_one_node = facts.nodes is not None and len(facts.nodes) == 1
        if is_shared and not has_one_node and not facts.write_error and await self._start_second_pod(transfer_pod):
            facts.sharing_error = (
                await self._read_back(facts.second_pod, "first", token)
                or (await self._run(facts.second_pod, "sh", "-c", _WRITE, _FOLDER, "second", token))[1]
                or await self._read_back(facts.first_pod, "second", token)
            )

    async def _read_back(self, pod: Json | None, name: str, token: str) -> str:
        """Waits until the pod reads the token in the other pod's file. Returns the error if it never does."""
        async for _ in polls(_PROPAGATION_SECONDS):
            content, error = await self._run(pod, "sh", "-c", _READ, _FOLDER, name)
            if content.strip() == token:
                return ""
        return error or "The file has other content."

    async def _run(self, pod: Json | None, *command: str) -> tuple[str, str]:
        """Runs a command in a pod. Returns its output, and its error if it failed."""
        output, name = bytearray(), (pod or {})["metadata"]["name"]
        outcome = await execute(self._api, self._ns, name, CONTAINER, list(command), output.extend)
        return output.decode(errors="replace"), "" if outcome.succeeded else outcome.stderr or outcome.message

    async def _create_pod(self, transfer_pod: Json, apart: bool) -> Json:
        pod = pods.probe_pod(transfer_pod, self._trial.name, self._facts.request.timeout, apart)
        return await self._api.create(PODS, self._ns, pod)

    async def _refreshed(self, pod: Json) -> Json:
        """Returns the pod as it is now. It lists, because the CLI's Role has no `get` on pods."""
        selector = f"{labels.COMPETITION}={self._trial.name}", f"metadata.name={pod['metadata']['name']}"
        async for current in self._api.list(PODS, self._ns, *selector):
            await self._note_warning(current)
            return current
        return pod | {"status": {"phase": "Failed", "message": "It was deleted."}}

    async def _note_warning(self, subject: Json | None) -> None:
        if subject:
            with if_permitted():
                fields = f"involvedObject.uid={subject['metadata']['uid']},type=Warning"
                events = [event async for event in self._api.list(EVENTS, self._ns, fields=fields)]
                if newest := max(events, key=lambda event: int(event["metadata"]["resourceVersion"]), default=None):
                    self._facts.warnings[subject["metadata"]["name"]] = newest.get("message", "")
