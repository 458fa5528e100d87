FROM python:3.11-slim AS build
# Add providers with, for example: --build-arg EXTRAS=postgres,mcp,documents,openai
ARG EXTRAS=postgres,mcp,documents
COPY . /source
RUN python -m venv /opt/akira && /opt/akira/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[$EXTRAS]"

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /data --no-create-home akira && install -d -o akira -g akira -m 700 /data
COPY --from=build /opt/akira /opt/akira
ENV PATH=/opt/akira/bin:$PATH AKIRA_DATABASE=/data/akira.db PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8000/health', timeout=5)"]
ENTRYPOINT ["akira"]
# Beyond loopback, Akira serves nobody without a key: run the image with `keys create` first.
CMD ["serve", "--host", "0.0.0.0"]
