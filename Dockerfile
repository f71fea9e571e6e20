FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.released=$VERSION" -o /wavegate ./cmd/wavegate

# Branches' commands use this image's programs, so build on it and add your projects' toolchains.
FROM debian:13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git git-lfs tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/wavegate wavegate
COPY --from=build /wavegate /usr/local/bin/wavegate
USER 10001
ENV WAVEGATE_HOME=/var/lib/wavegate/state WAVEGATE_LISTEN=0.0.0.0:8080
VOLUME /var/lib/wavegate
EXPOSE 8080
ENTRYPOINT ["tini", "--", "wavegate"]
CMD ["serve"]
