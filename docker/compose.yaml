# PostgreSQL and two replicas behind one port. See docs/deployment.md.
name: asktell

x-replica: &replica
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    ASKTELL_DATABASE: postgres://asktell@postgres/asktell
    # Kept out of the URL, so that any character will do.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password and put POSTGRES_PASSWORD=... in docker/.env}
  depends_on:
    postgres:
      condition: service_healthy
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s
  restart: unless-stopped

services:
  postgres:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: asktell
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs during first setup answers only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=asktell]
      interval: 2s
      retries: 60
    restart: unless-stopped

  replica-1: *replica
  replica-2: *replica

  proxy:
    image: docker.io/library/haproxy:3.0-alpine
    environment:
      LISTEN: 0.0.0.0:8080
      REPLICA_1: replica-1:8080
      REPLICA_2: replica-2:8080
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - ${ASKTELL_PUBLISH:-127.0.0.1:8080}:8080
    depends_on: [replica-1, replica-2]
    restart: unless-stopped

volumes:
  database:
