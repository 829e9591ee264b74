FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -tags kustomize_disable_go_plugin_support \
    -ldflags "-s -w -X main.version=$VERSION" -o /diffbot ./cmd/diffbot

FROM alpine:3.22
# A mounted checkout belongs to another user, and Git would refuse to read it.
RUN apk add --no-cache ca-certificates git openssh-client \
    && git config --system --add safe.directory '*' \
    && adduser -D -u 1001 diffbot
COPY --from=build /diffbot /usr/local/bin/diffbot
USER 1001
WORKDIR /repo
ENTRYPOINT ["diffbot"]
