# The operator, which is also the referee and the file mover. The build context is the repository's root.
ARG BASE=python:3.11-slim
ARG DEBIAN=${BASE}

# A submitted image needs no shell, because its pod is given this static one.
FROM ${DEBIAN} AS shell
WORKDIR /busybox
RUN apt-get update -qq && apt-get download -qq busybox-static && dpkg-deb --extract ./*.deb package \
    && mkdir files && cp package/usr/share/doc/busybox-static/copyright files \
    && find package -path '*/bin/busybox' -type f -exec cp {} files ';'

# A stage of its own, so that only a change to the dependency list reinstalls the dependencies.
FROM ${BASE} AS requirements
COPY pyproject.toml /
# Metrics are computed in the runtime image, and reports by the CLI, so their libraries are left out.
RUN python3 -c "import tomllib; print(*tomllib.load(open('/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
    | grep -Ev '^(matplotlib|pandas|scikit-learn|scipy)[<>=]' >/requirements.txt

FROM ${BASE}
COPY --from=shell /busybox/files /opt/podium/busybox
COPY --from=requirements /requirements.txt /opt/podium/
# Every run starts Python in a read-only container, so everything is compiled here, the standard library too.
RUN python3 -m venv /opt/podium/venv \
    && /opt/podium/venv/bin/pip install --no-cache-dir -r /opt/podium/requirements.txt \
    && python3 -m compileall -q -j 0 -x '/(tests?|site-packages)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && echo /opt/podium/src \
        >"$(/opt/podium/venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/podium.pth"
ENV PATH=/opt/podium/venv/bin:$PATH PYTHONUNBUFFERED=1 USER=podium
CMD ["python", "-m", "podium.controller"]

COPY operator/podium /opt/podium/src/podium
RUN python -m compileall -q --invalidation-mode unchecked-hash /opt/podium/src && chmod -R a+rX /opt/podium/src
USER 65532:65532
