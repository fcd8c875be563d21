FROM python:3.12-slim

COPY . /src
RUN pip install --no-cache-dir -c /src/requirements.txt '/src[postgres]' \
    && rm -r /src \
    && useradd --create-home mycelium \
    && install -d -o mycelium /data

USER mycelium
ENV HOST=0.0.0.0 PORT=3000 MYCELIUM_DATA_DIR=/data HF_HOME=/data/models
VOLUME /data
EXPOSE 3000
HEALTHCHECK CMD python -c "import os, urllib.request as web; web.urlopen(f'http://127.0.0.1:{os.environ[\"PORT\"]}/healthz')"
CMD ["mycelium", "serve"]
