# docs/deploying.md says how to start this.
services:
  ebbing:
    build: .
    init: true
    restart: unless-stopped
    ports: ["127.0.0.1:4477:4477"]
    environment:
      EBBING_STORE: postgresql://ebbing:${POSTGRES_PASSWORD:?put one in .env}@postgres/ebbing
      EBBING_STORE_KEY_FILE: /run/secrets/store_key
      EBBING_VECTOR_INDEX: ${EBBING_VECTOR_INDEX:-} # pgvector, or qdrant:http://qdrant:6333
      EBBING_SERVE_HOSTS: ${EBBING_SERVE_HOSTS:-}
    secrets: [store_key]
    volumes: [models:/models]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 1gb # to build an HNSW index
    command: [postgres, -c, maintenance_work_mem=512MB]
    environment:
      POSTGRES_USER: ebbing
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ebbing]
      interval: 2s
      retries: 30

  qdrant:
    profiles: [qdrant]
    image: qdrant/qdrant:v1.21.0 # as the client in requirements.lock
    restart: unless-stopped
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: [qdrant:/qdrant/storage]

secrets:
  store_key: { file: secrets/store.key }

volumes:
  models:
  postgres:
  qdrant:
