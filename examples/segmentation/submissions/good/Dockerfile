ARG BASE=python:3.11-slim
FROM ${BASE}
WORKDIR /model
COPY segment.py .
# It runs as a user that the image does not know.
RUN chmod -R a+rX /model
ENTRYPOINT ["python3", "segment.py"]
CMD ["/input", "/output"]
