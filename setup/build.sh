#!/usr/bin/env bash
# Builds the action's own source into DIFFBOT_DIR. It does without setup-go, which would change
# PATH and GOTOOLCHAIN for the caller's later steps.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."

go=$(command -v go) || go=$(find "${RUNNER_TOOL_CACHE:-.}/go" -maxdepth 4 -path '*/bin/go' 2>/dev/null | sort | tail -n 1) || true
if [[ -z $go ]]; then
  echo "::error::No release of diffbot was downloaded, and building it needs Go 1.21 or later. Use a released ref, or install Go in an earlier step."
  exit 2
fi

# Caches of its own keep gigabytes of Kubernetes out of the caller's.
scratch=$(mktemp -d "$RUNNER_TEMP/diffbot-build.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# Any Go since 1.21 fetches the toolchain that go.mod asks for.
unset GOROOT GOOS GOARCH
GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-modcacherw CGO_ENABLED=0 GOCACHE=$scratch/build GOMODCACHE=$scratch/modules \
  "$go" build -trimpath -buildvcs=false -tags kustomize_disable_go_plugin_support -ldflags '-s -w' -o "$DIFFBOT_DIR/diffbot" ./cmd/diffbot
