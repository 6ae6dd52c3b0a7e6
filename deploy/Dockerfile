# Build from the repository's root: docker build --file deploy/Dockerfile --tag crowdal .
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/crowdal \
    && /opt/crowdal/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --create-home --home-dir /data crowdal
# The code belongs to root, so the running process cannot change it.
COPY --from=build /opt/crowdal /opt/crowdal
ENV PATH="/opt/crowdal/bin:$PATH" PYTHONUNBUFFERED=1
USER 10001:10001
# With no CROWDAL_DATABASE_URL, the SQLite file goes here; mount a volume to keep it.
WORKDIR /data
EXPOSE 8000
CMD ["crowdal", "serve", "--host", "0.0.0.0"]
