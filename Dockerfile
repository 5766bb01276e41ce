# docker build -t adaicl .                     for a CPU
# docker build -t adaicl:cuda --target cuda .  for an NVIDIA card

FROM python:3.11-slim AS base
RUN useradd --create-home --uid 1000 adaicl \
    && install --directory --owner adaicl /data /models
ENV ADAICL_DATA_DIR=/data HF_HOME=/models PIP_NO_CACHE_DIR=1
VOLUME ["/data", "/models"]
EXPOSE 9090
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:9090/health', trust_env=False).raise_for_status()"]
# It starts only with a password, or with ADAICL_ALLOW_UNAUTHENTICATED=true.
CMD ["adaicl", "serve", "--host", "0.0.0.0"]

# torch brings its own CUDA libraries, and the host brings the driver. CUDA 13 needs driver 580;
# for an older one, add --build-arg TORCH_INDEX=https://download.pytorch.org/whl/cu126
FROM base AS cuda
ARG TORCH_INDEX=https://pypi.org/simple
WORKDIR /app
COPY constraints.txt .
RUN pip install --constraint constraints.txt --index-url "$TORCH_INDEX" torch
COPY . .
RUN pip install --requirement requirements.txt
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
# Else torch compiles a kernel at first use, and the image has no C compiler.
ENV TORCH_DISABLE_NATIVE_JIT=1
USER 1000

FROM base AS cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /app
COPY constraints.txt .
RUN pip install --constraint constraints.txt --index-url "$TORCH_INDEX" torch
COPY . .
RUN pip install --requirement requirements.txt
USER 1000
