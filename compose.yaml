# Copy .env.example to .env and set POSTGRES_PASSWORD. Then:
#   docker compose run --rm akira keys create     once: it prints the API key
#   docker compose up -d                          add `--profile telegram` before `up` to poll Telegram too

x-akira: &akira
  build:
    context: .
    args:
      EXTRAS: postgres,mcp,documents${EXTRAS:+,}${EXTRAS:-} # in .env, for example: EXTRAS=openai,local
  extra_hosts:
    - host.docker.internal:host-gateway # in a container 127.0.0.1 is the container; this name is your machine
  restart: unless-stopped
  stop_grace_period: 40s # replies and background work that are under way get 30 seconds
  env_file:
    - path: .env
      required: false
  environment:
    AKIRA_DATABASE: postgresql://akira@postgres/akira
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  volumes:
    - akira:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  akira:
    <<: *akira
    ports:
      - 127.0.0.1:8000:8000 # for other machines, put a proxy with TLS in front

  telegram:
    <<: *akira
    profiles: [telegram]
    command: [telegram]
    healthcheck:
      disable: true # it serves no HTTP

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: akira
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, akira]
      interval: 5s
      retries: 20

volumes:
  akira:
  postgres:
