FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY src src
RUN uv venv /opt/ebbing \
 && uv pip install --python /opt/ebbing --no-cache --compile-bytecode \
        --constraints requirements.lock ".[postgres,qdrant]"

FROM python:3.13-slim
COPY --from=build /opt/ebbing /opt/ebbing
RUN useradd --uid 10001 --create-home ebbing && install -d -o ebbing /data /models
USER ebbing
ENV PATH=/opt/ebbing/bin:$PATH \
    EBBING_HOME=/data/home \
    EBBING_MODEL_CACHE=/models \
    ORT_DISABLE_TELEMETRY=1
VOLUME /data /models
EXPOSE 4477
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://localhost:4477/health')"]
ENTRYPOINT ["ebbing"]
CMD ["serve", "--host", "0.0.0.0"]
