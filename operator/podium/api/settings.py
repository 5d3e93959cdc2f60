"""Defines the settings that the chart passes to the operator."""

from typing import Literal

from podium.api.common import Model
from podium.api.programs import Resources
from podium.api.sources import Named
from podium.api.staging import StagingNetwork

PORT = 8080
FINISHING_SECONDS = 180  # how long a site that is being replaced lets its uploads and downloads go on
VARIABLE = "PODIUM_SETTINGS"


class StorageDefaults(Model):
    """Holds what a Competition's claim gets where its spec is silent."""

    class_name: str = ""
    access_mode: Literal["ReadWriteOnce", "ReadWriteMany"] = "ReadWriteOnce"


class Settings(Model):
    """Holds the chart's values, which the operator reads as JSON from the variable PODIUM_SETTINGS."""

    image: str
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = "IfNotPresent"
    image_pull_secrets: list[Named] = []
    runtime_image: str
    watch_namespaces: list[str] = []
    max_concurrent_runs: int = 100
    user_id: int = 65532
    user_id_from_namespace: bool = False
    storage: StorageDefaults = StorageDefaults()
    site_resources: Resources = Resources()
    program_resources: Resources = Resources()
    referee_resources: Resources = Resources()
    max_attempts: int = 5
    pending_timeout_seconds: int = 600
    staging_timeout_seconds: int = 21600
    max_concurrent_staging: int = 4
    job_retention_seconds: int = 3600
    finished_jobs_kept: int = 30
    package_index_url: str = ""
    staging: StagingNetwork = StagingNetwork()
    network_isolation: Literal["Warn", "Require"] = "Warn"
    service: str = "podium"  # the operator's Service, which runs try to reach to test their network isolation
    log_level: str = "INFO"
