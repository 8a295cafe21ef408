# Both sides on one machine: docker compose up. See docs/operating.md.
# Only the relay is on both networks, and it can read nothing but its own two tokens.

x-blindpick: &blindpick
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s

x-health: &health
  interval: 5s
  timeout: 10s
  start_period: 10s

services:
  sampler:
    <<: *blindpick
    command: [sampler]
    environment:
      BLINDPICK_SAMPLER_TOKEN_FILE: /data/admin.token # for `docker compose exec sampler blindpick`
    ports: ["127.0.0.1:${SAMPLER_PORT:-8401}:8401"]
    networks: [platform]
    volumes:
      - sampler-data:/data
      - sampler-relay-token:/relay/sampler
    healthcheck:
      <<: *health
      test: [CMD, blindpick, health, "http://127.0.0.1:8401"]

  recommender:
    <<: *blindpick
    command: [recommender]
    environment:
      BLINDPICK_RECOMMENDER_TOKEN_FILE: /data/admin.token
    ports: ["127.0.0.1:${RECOMMENDER_PORT:-8402}:8402"]
    networks: [requester]
    volumes:
      - recommender-data:/data
      - recommender-relay-token:/relay/recommender
    healthcheck:
      <<: *health
      test: [CMD, blindpick, health, "http://127.0.0.1:8402"]

  relay:
    <<: *blindpick
    command: [blindpick, relay]
    environment:
      BLINDPICK_SAMPLER: http://sampler:8401
      BLINDPICK_SAMPLER_TOKEN_FILE: /relay/sampler/token
      BLINDPICK_RECOMMENDER: http://recommender:8402
      BLINDPICK_RECOMMENDER_TOKEN_FILE: /relay/recommender/token
      # Docker hands a configured proxy to every container, and it must not see the tokens.
      no_proxy: sampler,recommender
      NO_PROXY: sampler,recommender
    depends_on:
      sampler: {condition: service_healthy}
      recommender: {condition: service_healthy}
    networks: [platform, requester]
    sysctls:
      net.ipv4.ip_forward: 0 # so that it is no router between them
    volumes:
      - sampler-relay-token:/relay/sampler:ro
      - recommender-relay-token:/relay/recommender:ro
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "blindpick health http://sampler:8401 && blindpick health http://recommender:8402"]

networks:
  platform: {}
  requester: {}

volumes:
  sampler-data: {}
  recommender-data: {}
  sampler-relay-token: {}
  recommender-relay-token: {}
