FROM python:3.14-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[postgres,llm]" \
    && useradd --create-home recallery \
    && install -d -o recallery -m 700 /data

USER recallery
# The model is downloaded on first use and kept with the data.
ENV RECALLERY_HOST=0.0.0.0 RECALLERY_DATA_DIR=/data HF_HOME=/data/models
VOLUME /data
EXPOSE 3030
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:3030/ready')"]
ENTRYPOINT ["recallery"]
CMD ["serve"]
