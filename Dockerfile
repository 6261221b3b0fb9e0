# Any image with a shell, CA certificates and the Go version in go.mod.
ARG BUILDER_IMAGE=docker.io/library/golang:1.26

# Go cross-compiles, so the builder runs natively whatever the target.
FROM --platform=$BUILDPLATFORM $BUILDER_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/nodediag ./cmd/nodediag

FROM scratch
ARG VERSION
LABEL org.opencontainers.image.title=nodediag \
      org.opencontainers.image.description="Says what broke first on a Kubernetes node" \
      org.opencontainers.image.version=$VERSION
# For an Alertmanager behind a publicly signed certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/nodediag /usr/local/bin/nodediag
ENV PATH=/usr/local/bin
EXPOSE 9743
ENTRYPOINT ["/usr/local/bin/nodediag"]
CMD ["run"]
