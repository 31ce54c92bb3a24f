FROM python:3.13-slim AS build
COPY pyproject.toml requirements.txt README.md MIT-LICENSE.txt /src/
COPY ocarina /src/ocarina
# For example: --build-arg EXTRAS=aws,apprise
ARG EXTRAS=
# The file in-image tells Ocarina that an extra is added by building again.
RUN python -m venv /opt/ocarina \
    && touch /opt/ocarina/in-image \
    && /opt/ocarina/bin/pip install --no-cache-dir "/src${EXTRAS:+[$EXTRAS]}"

FROM python:3.13-slim
# tini collects the processes that chords leave behind.
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home ocarina \
    && install -d -o ocarina -g ocarina /data /data/chords /data/config
COPY --from=build /opt/ocarina /opt/ocarina
ENV PATH=/opt/ocarina/bin:$PATH OCARINA_HOME=/data
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 9100
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9100/healthz', timeout=5)"]
ENTRYPOINT ["tini", "--", "ocarina"]
# Docker kills a container 10 seconds after TERM.
CMD ["serve", "--host", "0.0.0.0", "--grace", "5s"]
