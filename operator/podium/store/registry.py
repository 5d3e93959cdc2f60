"""Reads an image's manifests and config from its registry. The oras library builds the URLs and logs in."""

import hashlib
import json
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import oras.auth
import requests
from oras.container import Container
from requests.adapters import HTTPAdapter

from podium.contract.images import DOCKER_HUB, ImageName
from podium.contract.network import CA_ADVICE, PROXY_ADVICE, Network
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.store.pull_secrets import Login
from podium.store.web import PORTS, TRANSIENT_STATUSES

INDEX_TYPES = ("application/vnd.oci.image.index.v1+json", "application/vnd.docker.distribution.manifest.list.v2+json")
MANIFEST_TYPES = ("application/vnd.oci.image.manifest.v1+json", "application/vnd.docker.distribution.manifest.v2+json")
MAX_BYTES = 4 << 20  # of one document
TIMEOUT_SECONDS = 10
_DOCKER_HUB_API = "registry-1.docker.io"


class OutageError(Exception):
    """Reports that the registry, or its login server, is down or too busy."""


class DeniedError(Exception):
    """Reports that the registry does not show the document to this login. Many say so of what does not exist, too."""


class MissingError(Exception):
    """Reports that the registry does not have the document."""


class _Adapter(HTTPAdapter):
    """Gives each request, the library's too, the staging proxy and CAs and a time-out. It raises for an outage."""

    def __init__(self, network: Network) -> None:
        self._network, self._tls = network, ssl.create_default_context()
        if network.ca_bundle:
            self._tls.load_verify_locations(cadata=network.ca_bundle)
        super().__init__()

    def build_connection_pool_key_attributes(self, *arguments: Any, **keywords: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **keywords)
        return host, {**pool, "ssl_context": self._tls}

    def send(self, request: requests.PreparedRequest, *arguments: Any, **keywords: Any) -> requests.Response:
        url = urlsplit(request.url or "")
        is_proxied = self._network.uses_proxy(url.hostname or "", url.port or PORTS[url.scheme])
        keywords |= {
            "timeout": TIMEOUT_SECONDS,
            "proxies": {"all": self._network.proxy_with_login} if is_proxied else {},
        }
        response = super().send(request, *arguments, **keywords)
        if response.status_code in TRANSIENT_STATUSES or response.status_code >= 500:
            raise OutageError(f"it answered HTTP {response.status_code}")
        if response.status_code == requests.codes.proxy_authentication_required:
            raise requests.exceptions.ProxyError
        return response


class Repository:
    """Reads one repository, with one login or with none."""

    def __init__(self, name: ImageName, login: Login | None, plain_http: bool, network: Network) -> None:
        host = _DOCKER_HUB_API if name.host == DOCKER_HUB else name.host
        self._urls = Container("/".join(name.path), host)
        self._urls.registry, self._urls.namespace = host, "/".join(name.path[:-1])  # it may take a folder for a host
        self._login, self._plain_http = login, plain_http
        self._headers = {"Accept": ", ".join((*INDEX_TYPES, *MANIFEST_TYPES))}
        self._session = requests.Session()
        self._session.trust_env = False
        for scheme in PORTS:
            self._session.mount(f"{scheme}://", _Adapter(network))

    def close(self) -> None:
        self._session.close()

    def manifest(self, tag_or_digest: str) -> tuple[Json, str]:
        """Returns a manifest or an index, and its digest."""
        expected = tag_or_digest if ":" in tag_or_digest else None
        return self._document(self._urls.manifest_url(tag_or_digest), expected)

    def config(self, digest: str) -> Json:
        return self._document(self._urls.get_blob_url(digest), digest)[0]

    def _document(self, address: str, expected_digest: str | None) -> tuple[Json, str]:
        try:
            data = self._read(f"{'http' if self._plain_http else 'https'}://{address}")
        except requests.exceptions.ProxyError as error:
            raise OutageError(f"the proxy did not connect to it. {PROXY_ADVICE}") from error
        except requests.exceptions.SSLError as error:
            raise _tls_failure(error) from error
        except requests.RequestException as error:
            raise OutageError("it could not be reached") from error
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        if expected_digest not in (None, digest):
            raise ValueError("its content does not match its digest")
        return json.loads(data), digest

    def _read(self, url: str) -> bytes:
        response = self._session.get(url, headers=self._headers, stream=True)
        if response.status_code == requests.codes.unauthorized:
            response.close()
            self._headers = dict(self._log_in(response))
            response = self._session.get(url, headers=self._headers, stream=True)
        with response:
            if response.status_code in (requests.codes.unauthorized, requests.codes.forbidden):
                raise DeniedError
            if not response.ok:
                raise MissingError
            data = b""
            for chunk in response.iter_content(1 << 16):
                if len(data := data + chunk) > MAX_BYTES:
                    raise ValueError(f"it is over {MAX_BYTES >> 20} MiB")
            return data

    def _log_in(self, challenge: requests.Response) -> Mapping[str, str]:
        """Returns the headers with which to answer the registry's challenge, for a basic login or for a token."""
        is_basic = challenge.headers.get("WWW-Authenticate", "").lower().startswith("basic")
        if is_basic and not self._login:
            raise DeniedError
        backend = oras.auth.get_auth_backend("basic" if is_basic else "token", self._session, self._plain_http)
        if self._login:
            backend.set_basic_auth(*self._login)
        headers, logged_in = backend.authenticate_request(challenge, dict(self._headers))
        if not logged_in:
            raise DeniedError
        return dict(headers)


def _tls_failure(error: Exception) -> Exception:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return Failure(Reason.IMAGE_UNAVAILABLE, f"The registry's certificate is not trusted. {CA_ADVICE}.")
    if "WRONG_VERSION_NUMBER" in str(error) or "record layer failure" in str(error):
        advice = "If it speaks plain HTTP, the organiser must set submissionImages.plainHttp."
        return Failure(Reason.IMAGE_UNAVAILABLE, f"The registry does not speak HTTPS. {advice}")
    return OutageError("its TLS connection failed")
