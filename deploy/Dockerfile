# Build from the repository's root: docker build -f deploy/Dockerfile -t upwell:local .
FROM python:3.11-slim-bookworm AS python

FROM python AS build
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
