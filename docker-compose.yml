# Copy deploy/compose.env.example to .env, fill it in, and run: docker compose up --build --wait
# The guide is docs/deployment.md.
name: crowdal

x-crowdal: &crowdal
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment:
    CROWDAL_DATABASE_URL: postgresql://crowdal@postgres:5432/crowdal
    # Apart from the URL, so that no character in it needs escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?copy deploy/compose.env.example to .env and set it}
    CROWDAL_BROKER_URL: redis://redis:6379/0
    CROWDAL_PUBLIC_URL: ${CROWDAL_PUBLIC_URL:-}
    CROWDAL_METRICS_TOKEN: ${CROWDAL_METRICS_TOKEN:-}
    CROWDAL_LOG_FORMAT: ${CROWDAL_LOG_FORMAT:-json}
    CROWDAL_LOG_LEVEL: ${CROWDAL_LOG_LEVEL:-info}
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # This driver rotates its files; the default one fills the disk.
  logging: &logging
    driver: local

services:
  web:
    <<: *crowdal
    command: [crowdal, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - "${CROWDAL_PUBLISH:-127.0.0.1:8000}:8000"
    # Not on Redis: people keep labeling without it.
    depends_on:
      migrate:
        condition: service_completed_successfully
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get("http://127.0.0.1:8000/readyz", trust_env=False).raise_for_status()
      interval: 15s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *crowdal
    command: [crowdal, worker]
    # Machine annotators' keys reach the workers only.
    env_file:
      - path: .env
        required: false
    depends_on:
      migrate:
        condition: service_completed_successfully
      redis:
        condition: service_healthy
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, crowdal, doctor]
      interval: 60s
      timeout: 30s
      start_period: 60s

  migrate:
    <<: *crowdal
    command: [crowdal, db, upgrade]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: crowdal
      POSTGRES_DB: crowdal
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    restart: unless-stopped
    logging: *logging
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crowdal]
      interval: 5s
      timeout: 5s
      start_period: 60s

  redis:
    image: redis:7-bookworm
    # Pending work is recorded in PostgreSQL, so Redis saves nothing.
    command: [redis-server, --save, "", --appendonly, "no"]
    tmpfs: [/data]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      timeout: 5s

volumes:
  postgres:
