# PostgreSQL, a server, and an agent that runs jobs in its own container.
# docs/guides/operate.md says how to start them.
name: ailab

x-ailab: &ailab
  build:
    context: ../..
    dockerfile: docs/deploy/Containerfile
  init: true
  restart: unless-stopped

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: ailab
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?Put a DATABASE_PASSWORD of letters and digits in .env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ailab]
      interval: 2s
      retries: 30
    networks: [storage]
    volumes: ["database:/var/lib/postgresql/data"]

  server:
    <<: *ailab
    command: [serve, --bind, "0.0.0.0:8000"]
    depends_on:
      database: {condition: service_healthy}
    environment:
      AILAB_PUBLIC_URL: ${AILAB_PUBLIC_URL:-http://localhost:8000}
      DATABASE_URL: postgres://ailab:${DATABASE_PASSWORD}@database/ailab
    healthcheck:
      test: [CMD, python, -c, "import requests; requests.get('http://127.0.0.1:8000/healthz').raise_for_status()"]
      interval: 5s
      retries: 30
    networks: [storage, lab]
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["server:/var/lib/ailab"]

  # Jobs run here, so it shares no volume with the server and no network with the database.
  agent:
    <<: *ailab
    # If its log says that nothing can confine jobs, the host's kernel is too old for Landlock. With
    # --unconfined it runs them, and they can read its token.
    command: [agent, --platform, host]
    depends_on:
      server: {condition: service_healthy}
    environment:
      AILAB_SERVER: http://server:8000
      AILAB_TOKEN: ${AGENT_TOKEN:-}
    # The name of the agent and of its device, which would otherwise change with each container.
    hostname: container-1
    networks: [lab]
    # On SIGTERM an agent finishes the jobs that it holds.
    stop_grace_period: 15m
    volumes: ["agent:/var/lib/ailab"]

networks:
  storage: {internal: true}
  lab: {}

volumes:
  database: {}
  server: {}
  agent: {}
