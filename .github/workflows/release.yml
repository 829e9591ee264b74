name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: write
  packages: write

concurrency: release

env:
  IMAGE: ghcr.io/org/diffbot

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          # go.mod names the oldest Go that works. This is the newest patch release.
          go-version: 1.26.x
          check-latest: true
          cache: false
      - uses: goreleaser/goreleaser-action@f06c13b6b1a9625abc9e6e439d9c05a8f2190e94 # v7.2.3
        with:
          version: "~> v2"
          # Each build links an API server, and takes the runner's memory to do it.
          args: release --clean --parallelism 1 --timeout 80m
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GORELEASER_CURRENT_TAG: ${{ github.ref_name }}
      - uses: docker/setup-qemu-action@96fe6ef7f33517b61c61be40b68a1882f3264fb8 # v4.2.0
      - uses: docker/setup-buildx-action@37fe631027851001ddb9b187196cc803df7f5f0e # v4.3.0
      - name: Publish the image
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --build-arg "VERSION=$GITHUB_REF_NAME" --tag "$IMAGE:$GITHUB_REF_NAME" .
        env:
          GITHUB_TOKEN: ${{ github.token }}
      # Last, so that the major tag never stands for a release that has no binaries yet.
      - name: Move the major tag, if this is its newest release
        run: |
          major=${GITHUB_REF_NAME%%.*}
          newest=$(git tag --list "$major.*" --sort=-version:refname | sed '/-/d' | sed -n 1p)
          if [ "$newest" = "$GITHUB_REF_NAME" ]; then
            docker buildx imagetools create --tag "$IMAGE:$major" "$IMAGE:$GITHUB_REF_NAME"
            git push --force origin "HEAD:refs/tags/$major"
          fi
