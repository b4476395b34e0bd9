# docs/scaling.md says how to build and run this.
FROM python:3.11-slim AS build
# For example ray, or mcp,ray
ARG EXTRAS=
COPY . /source
RUN python -m venv /opt/hive-judge \
    && /opt/hive-judge/bin/pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /var/lib/hive-judge --no-create-home hive-judge \
    && install -d -o hive-judge -g hive-judge -m 700 /var/lib/hive-judge
COPY --from=build /opt/hive-judge /opt/hive-judge
ENV PATH=/opt/hive-judge/bin:$PATH HIVE_JUDGE_HOME=/var/lib/hive-judge
USER 10001
VOLUME /var/lib/hive-judge
EXPOSE 8700
HEALTHCHECK --start-period=60s CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8700); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
# On this address, every question needs the key.
ENTRYPOINT ["hive-judge", "serve", "--host", "0.0.0.0"]
