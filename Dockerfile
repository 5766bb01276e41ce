FROM python:3.11-slim

WORKDIR /app
COPY . .
RUN pip install --no-cache-dir --requirement requirements.txt \
    && useradd --create-home adaicl \
    && install --directory --owner adaicl /data

USER adaicl
# One volume keeps both the readings and the downloaded models.
ENV ADAICL_DATA_DIR=/data HF_HOME=/data/models
VOLUME /data
EXPOSE 9090
HEALTHCHECK CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:9090/health').raise_for_status()"]
CMD ["adaicl", "serve", "--host", "0.0.0.0"]
