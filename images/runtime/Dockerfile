# The default image for organisers' programs. It works under any uid.
ARG BASE=python:3.11-slim
FROM ${BASE}

# --system-site-packages lets pip fall back to $HOME for a user who cannot write to /opt.
RUN python3 -m venv --system-site-packages /opt/runtime \
    && /opt/runtime/bin/pip install --no-cache-dir --no-compile \
        numpy pandas scipy scikit-learn matplotlib psutil PyYAML \
    && python3 -m compileall -q -j 0 -x /tests/ /opt/runtime/lib \
    && python3 -m compileall -q -j 0 -x '/(tests?|site-packages)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

# USER answers getpass.getuser() for a uid that /etc/passwd lacks.
ENV PATH=/opt/runtime/bin:$PATH HOME=/tmp USER=podium MPLBACKEND=Agg PYTHONUNBUFFERED=1
USER 65532:65532
CMD ["python"]
