# From the repository's root: docker build -f deploy/Dockerfile -t botcanary:0.1.0 .
FROM python:3.11-slim AS build
RUN pip install --no-cache-dir 'uv>=0.14,<0.15'
ENV UV_PROJECT_ENVIRONMENT=/opt/botcanary UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --all-extras --no-install-project
COPY README.md ./
COPY monitor monitor
# monitor/demo/suites is a link to these.
COPY suites suites
RUN uv sync --frozen --no-dev --all-extras --no-editable

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/botcanary botcanary \
    && install -d -o botcanary -g botcanary /var/lib/botcanary
COPY --from=build /opt/botcanary /opt/botcanary
ENV PATH=/opt/botcanary/bin:$PATH BOTCANARY_CONFIG=/etc/botcanary/monitor.yaml
WORKDIR /var/lib/botcanary
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 9753
# Not urllib, which would go through HTTP_PROXY.
HEALTHCHECK --start-period=1m CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9753); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["botcanary"]
CMD ["serve"]
