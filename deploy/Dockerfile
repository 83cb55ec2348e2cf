# From the repository's root:
#   docker buildx build -f deploy/Dockerfile --platform linux/amd64,linux/arm64 -t REGISTRY/tieout:0.1.0 --push .

# Go cross-compiles, so no step runs under emulation.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=0.1.0
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/tieout ./cmd/tieout

# Not the static base: the loader of the embedded ClickHouse makes the program ask for glibc, even without cgo.
FROM gcr.io/distroless/base-nossl-debian13:nonroot
COPY --from=build /out/tieout /usr/local/bin/tieout
# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/tieout"]
CMD ["run"]
