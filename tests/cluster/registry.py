"""Pushes images to the test cluster's registry. They share one base, so making one takes no build."""

import base64
import fcntl
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import tarfile
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import requests

from tests.cluster import kube, nodes

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"
BASE = "base/python"


def host():
    return kube.setting("REGISTRY")


def login():
    return kube.setting("REGISTRY_USER"), kube.setting("REGISTRY_PASSWORD")


def call(method, path, **options):
    with requests.Session() as session:
        session.trust_env = False
        url = path if "://" in path else f"http://{host()}/v2/{path}"
        return session.request(method, url, auth=login(), timeout=60, **options)


def digest_of(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


@cache
def base():
    """Returns the manifest and the config of an image with Python and sh. One test process pushes it for all."""

    def manifest():
        return call("GET", f"{BASE}/manifests/1", headers={"Accept": MANIFEST})

    with open(f"{os.environ['KUBECONFIG']}.base-lock", "w") as lock, tempfile.TemporaryDirectory() as folder:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not manifest().ok:
            Path(folder, "Dockerfile").write_text("ARG BASE\nFROM ${BASE}\nLABEL purpose=test\n")
            kube.run(nodes.CLUSTER, "push", f"{host()}/{BASE}:1", folder)
    found = manifest().json()
    return found, call("GET", f"{BASE}/blobs/{found['config']['digest']}").json()


@contextmanager
def known_to_nodes(other_host):
    """Has every node speak plain HTTP to another address too."""
    state = Path(os.environ["KUBECONFIG"]).parent
    with ExitStack() as cleanup:
        for hosts in (state / "hosts", *state.glob("*/hosts")):
            (folder := hosts / other_host).mkdir()
            cleanup.callback(shutil.rmtree, folder)
            (folder / "hosts.toml").write_text((hosts / host() / "hosts.toml").read_text().replace(host(), other_host))
        yield


def program_alone(program):
    """Returns the files of one of this machine's programs and of its libraries, for an image with nothing else."""
    libraries = re.findall(r"/\S+", kube.run("ldd", program).stdout)
    return {path: Path(path).read_bytes() for path in (program, *libraries)}


class Registry:
    """A folder of the registry for one Scenario. Only its Secret `registry` can pull from there, and no node."""

    def __init__(self, scenario):
        self.folder = f"{host()}/{scenario.namespace}"
        self.pod = {"imagePullSecrets": [{"name": "registry"}]}
        auths = {host(): {"auth": base64.b64encode(":".join(login()).encode()).decode()}}
        data = {".dockerconfigjson": json.dumps({"auths": auths})}
        scenario.create(kube.SECRETS, "registry", type="kubernetes.io/dockerconfigjson", stringData=data)

    def rules(self, **fields):
        """Returns a Phase's `submissionImages`."""
        return {"allowed": [f"{self.folder}/{{participant}}/"], "plainHttp": True, **fields}

    def push_script(self, script, name="team-red/model:1", files=None, **config):
        """Pushes an image that runs a shell script, and returns its name."""
        return self.push(name, files, Cmd=["sh", "-ec", script], **config)

    def push(self, name, files=None, on_base=True, architecture=None, **config):
        """Pushes an image with these files, of which a string that starts with -> is a link. Returns its name."""
        manifest, base_config = base()
        repository = self._repository(name)
        layers, diff_ids = (manifest["layers"], base_config["rootfs"]["diff_ids"]) if on_base else ([], [])
        for layer in layers:
            call("POST", f"{repository}/blobs/uploads/", params={"mount": layer["digest"], "from": BASE})
        if files:
            archive = _tar(files)
            layers = [*layers, self._blob(repository, gzip.compress(archive, 1), "layer.v1.tar+gzip")]
            diff_ids = [*diff_ids, digest_of(archive)]
        described = {
            "os": "linux",
            "architecture": architecture or base_config["architecture"],
            "config": config | {"Env": ["PATH=/usr/bin:/bin", *config.get("Env", [])]},
            "rootfs": {"type": "layers", "diff_ids": diff_ids},
        }
        config_blob = self._blob(repository, json.dumps(described).encode(), "config.v1+json")
        return self._put(name, {"mediaType": MANIFEST, "config": config_blob, "layers": layers})

    def push_index(self, name, *images):
        """Pushes a multi-platform index of images that are in the same repository."""
        entries = []
        for image in images:
            data = self._manifest(image).content
            config = call("GET", f"{self._repository(image)}/blobs/{json.loads(data)['config']['digest']}").json()
            platform = {"os": "linux", "architecture": config["architecture"]}
            entries.append({"mediaType": MANIFEST, "digest": digest_of(data), "size": len(data), "platform": platform})
        return self._put(name, {"mediaType": INDEX, "manifests": entries})

    def digest(self, image):
        return self._manifest(image).headers["Docker-Content-Digest"]

    def delete(self, image):
        call("DELETE", f"{self._repository(image)}/manifests/{self.digest(image)}").raise_for_status()

    def _manifest(self, image):
        path = f"{self._repository(image)}/manifests/{image.rpartition(':')[2]}"
        return call("GET", path, headers={"Accept": f"{MANIFEST}, {INDEX}"})

    def _repository(self, name):
        return f"{self.folder}/{name.removeprefix(f'{self.folder}/')}".partition("/")[2].partition(":")[0]

    def _blob(self, repository, data, kind):
        location = call("POST", f"{repository}/blobs/uploads/").headers["Location"]
        call("PUT", location, params={"digest": digest_of(data)}, data=data).raise_for_status()
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest_of(data), "size": len(data)}

    def _put(self, name, document):
        path = f"{self._repository(name)}/manifests/{name.rpartition(':')[2]}"
        body, headers = json.dumps({"schemaVersion": 2, **document}), {"Content-Type": document["mediaType"]}
        call("PUT", path, data=body, headers=headers).raise_for_status()
        return f"{self.folder}/{name}"


def _tar(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for path, content in files.items():
            entry, data = tarfile.TarInfo(path.lstrip("/")), content.encode() if isinstance(content, str) else content
            entry.mode, entry.size = 0o755, len(data)
            if data.startswith(b"->"):
                entry.type, entry.linkname, entry.size = tarfile.SYMTYPE, content[2:], 0
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()
