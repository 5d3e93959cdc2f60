"""Builds the services that all reconcilers share."""

from collections.abc import Callable
from functools import partial

from podium.api.settings import Settings
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.controller.events import Events
from podium.controller.free_space import FreeSpace
from podium.controller.jobs import Jobs
from podium.controller.namespaces import NamespaceSettings
from podium.controller.network_checks import NetworkChecks
from podium.controller.phase_readiness import ReadinessCache
from podium.controller.reader import Reader
from podium.controller.revisions import Revisions
from podium.controller.sites import Sites
from podium.controller.standby.pool import StandbyPool
from podium.controller.watches import Watches
from podium.controller.work_queue import WorkQueue
from podium.controller.writer import Writer
from podium.kube.api import Api
from podium.kube.port_forward import connect_to_port


class Context:
    """All that a reconciler may use. It has no `Api`, so that every write goes through the Writer's Lease check."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        api: Api,
        cache: Cache,
        watches: Watches,
        is_leader: Callable[[], bool],
        sites: Sites | None = None,
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.cache = cache
        self.queue = WorkQueue(clock)
        self.reader = Reader(api, cache)
        self.writer = Writer(api, self.reader, watches, is_leader)
        self.namespace_settings = NamespaceSettings(self.reader, settings)
        self.events = Events(self.writer, clock)
        self.standby = StandbyPool(partial(connect_to_port, api), self.queue, clock)
        self.jobs = Jobs(cache, self.reader, self.writer, self.queue, settings, clock, self.standby)
        self.readiness = ReadinessCache(cache, settings.runtime_image)
        self.revisions = Revisions(cache, self.reader, self.writer, clock)
        self.network_checks = NetworkChecks(self.queue)
        self.sites = sites or Sites()
        self.free_space = FreeSpace(cache, clock)
