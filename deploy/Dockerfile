# Build from the repository's root: docker build -f deploy/Dockerfile -t upwell:local .
FROM python:3.11-slim-bookworm AS python

FROM python AS build
# The language detector has no wheel for arm64, and is compiled there. Debian keeps only a package's newest version.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /source
COPY . .
RUN deploy/install.sh /opt/upwell

FROM python
COPY --from=build /opt/upwell /opt/upwell
ENV PATH=/opt/upwell/bin:$PATH \
    PYTHONUNBUFFERED=1
USER 10001:10001
ENTRYPOINT ["entrypoint.sh"]
CMD ["--help"]
