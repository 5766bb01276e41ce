# Label Studio, PostgreSQL and AdaICL. docs/team.md has the steps.
name: adaicl

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: labelstudio
      POSTGRES_USER: labelstudio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=labelstudio]
      interval: 5s
      retries: 20

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: database
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: labelstudio
      POSTGRE_USER: labelstudio
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
      # Otherwise it calls no backend at a private address.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - label-studio:/label-studio/data

  adaicl:
    build:
      context: .
      target: cpu
    restart: unless-stopped
    depends_on:
      - label-studio
    environment:
      LABEL_STUDIO_URL: http://label-studio:8080
      LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:-}
      ADAICL_LINK_URL: http://localhost:8080
      BASIC_AUTH_USER: adaicl
      BASIC_AUTH_PASS: ${BASIC_AUTH_PASS:?put one in .env}
      ADAICL_PRESET: ${ADAICL_PRESET:-}
      ADAICL_MODEL: ${ADAICL_MODEL:-}
      ADAICL_MODEL_URL: ${ADAICL_MODEL_URL:-}
      ADAICL_MODEL_API_KEY: ${ADAICL_MODEL_API_KEY:-}
      ADAICL_CHAT_URL: ${ADAICL_CHAT_URL:-}
      ADAICL_CHAT_MODEL: ${ADAICL_CHAT_MODEL:-}
      ADAICL_CHAT_API_KEY: ${ADAICL_CHAT_API_KEY:-}
      ADAICL_CHAT_BUDGET: ${ADAICL_CHAT_BUDGET:-}
      HF_TOKEN: ${HF_TOKEN:-}
    networks:
      default:
        # Connect by this name: Label Studio gives a host with no dot no webhook, and says nothing.
        aliases: [adaicl.internal]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - store:/data
      - models:/models

  vllm:
    profiles: [vllm]
    image: vllm/vllm-openai:${VLLM_VERSION:-latest}
    restart: unless-stopped
    entrypoint: [vllm, serve]
    command:
      - ${ADAICL_MODEL:-Qwen/Qwen2.5-7B-Instruct}
      - --max-model-len=4096
      - --tensor-parallel-size=${VLLM_CARDS:-1}
    environment:
      HF_TOKEN: ${HF_TOKEN:-}
      VLLM_API_KEY: ${ADAICL_MODEL_API_KEY:-}
    shm_size: 8gb
    volumes:
      - vllm-models:/root/.cache/huggingface
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

volumes:
  database:
  label-studio:
  store:
  models:
  vllm-models:
