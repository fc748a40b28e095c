# This file has never been built: the project's CI has no container runtime.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -tags grpcnotrace \
      -ldflags "-s -w -X github.com/ferrule/ferrule/internal/cli.release=$VERSION" -o /out/ferrule ./cmd/ferrule \
    && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/ferrule /usr/local/bin/ferrule
COPY --from=build --chown=nonroot:nonroot /out/data /data
ENV FERRULE_HOME=/data
VOLUME /data
EXPOSE 8001
ENTRYPOINT ["/usr/local/bin/ferrule"]
CMD ["serve", "netbox", "--host", "0.0.0.0"]
