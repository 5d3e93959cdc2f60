"""Builds the command that installs a program's Python requirements with its own image's pip."""

import re
import shlex
from pathlib import Path

from podium.contract.network import CA_ADVICE, PROXY_ADVICE, Network
from podium.contract.plan import Installation
from podium.contract.reasons import Failure, Reason

# The script skips packages that the image already has, so that they need no index and no second copy shadows them.
_SCRIPT = """\
cd "$1" || exit
: >.podium-missing.txt
while IFS= read -r line; do
  case $line in
    -*) false ;;
    *) python -m pip install --quiet --no-index "$line" >/dev/null 2>&1 ;;
  esac || printf '%s\\n' "$line" >>.podium-missing.txt
done <.podium-wanted.txt
[ -s .podium-missing.txt ] || exit 0
shift
exec python -m pip install --disable-pip-version-check --no-cache-dir --retries 2 -r .podium-missing.txt "$@"
"""
# Each of these variables replaces a program's usual CAs, so the file starts with those that the image trusts.
_TRUST_SCRIPT = """\
podium_ca=/tmp/.podium-ca.pem
for podium_file in "$PIP_CERT" "$REQUESTS_CA_BUNDLE" "$SSL_CERT_FILE" /etc/ssl/certs/ca-certificates.crt \\
  "$(python -c 'from pip._vendor import certifi; print(certifi.where())' 2>/dev/null)"; do
  [ -f "$podium_file" ] && cat "$podium_file" && echo
done >$podium_ca
printf %s {bundle} >>$podium_ca
for podium_name in PIP_CERT REQUESTS_CA_BUNDLE SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO; do
  export "$podium_name=$podium_ca"
done
"""
_ORGANISERS_ADVICE = "For pins that no longer install, set requirements.ignorePins; for another index, indexUrl."
_PINNED = re.compile(r"^([A-Za-z0-9][\w.-]*\s*(?:\[[^\]]*\])?)\s*\(?\s*[<>=!~][^;]*(;.*)?$")


def lines_of(text: str, ignore_pins: bool) -> list[str]:
    """Returns a requirements file's lines without comments and, with `ignore_pins`, without versions or hashes."""
    joined = re.sub(r"\\\r?\n", " ", text)
    lines = [line for raw in joined.splitlines() if (line := re.sub(r"(^|\s)#.*", "", raw).strip())]
    if not ignore_pins:
        return lines
    return [_PINNED.sub(r"\1\2", re.sub(r"\s+--hash[= ]\S+", "", line)).strip() for line in lines]


def prepare(installation: Installation, program: Path) -> list[str]:
    """Writes the list of requirements into the program's folder, and returns the command."""
    text, folder = "", Path()
    if installation.file:
        folder = Path(installation.file).parent
        try:
            text = (program / installation.file).read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            message = (
                f"{installation.file} is not in the program's source, or is not UTF-8 text. Correct requirements.file."
            )
            raise Failure(Reason.REQUIREMENTS_FAILED, message) from error
    lines = lines_of("\n".join([text, *installation.packages]), installation.ignore_pins)
    (program / folder / ".podium-wanted.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return [
        "sh",
        "-c",
        _SCRIPT,
        "install",
        f"./{folder}",
        "--target",
        "$output",
        *index_options(installation.index_url),
    ]


def index_options(url: str | None) -> list[str]:
    trust = ["--trusted-host", url.split("/")[2].rpartition("@")[2]] if url and url.startswith("http:") else []
    return ["--index-url", url, *trust] if url else []


def network_script(network: Network) -> str:
    """Returns the shell lines that give the proxy and the CAs to pip, and to the programs that it starts."""
    proxy = network.proxy_with_login
    values = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": network.no_proxy} if proxy else {}
    exports = "".join(
        f"export {name}={shlex.quote(value)} {name.upper()}={shlex.quote(value)}\n" for name, value in values.items()
    )
    return exports + (_TRUST_SCRIPT.format(bundle=shlex.quote(network.ca_bundle)) if network.ca_bundle else "")


def failure_message(output: str, network: Network, advice: str = _ORGANISERS_ADVICE) -> str:
    """Returns the message for a failed install, which quotes the end of pip's output.

    It gives `advice` unless the network is to blame.
    """
    if "CERTIFICATE_VERIFY_FAILED" in output:
        advice = f"A server's certificate is not trusted. {CA_ADVICE}."
    elif network.proxy and re.search("ProxyError|Tunnel connection failed", output):
        advice = f"It could not connect through the proxy. {PROXY_ADVICE}."
    return f"pip failed. {advice}\n{output.replace(network.proxy_with_login, network.proxy)}"
