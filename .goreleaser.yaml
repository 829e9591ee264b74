version: 2
project_name: diffbot

builds:
  - main: ./cmd/diffbot
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # diffbot loads no plugins. With cgo, Go's plugin package would also stop the linker from dropping unused methods.
    tags: [kustomize_disable_go_plugin_support]
    ldflags: ["-s -w -X main.version={{ .Tag }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# setup/download.sh relies on the names of the archives and of the checksums.
archives:
  - formats: [tar.gz, tar.zst]
    name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
checksum:
  name_template: checksums.txt

git:
  # The moving major tags are not releases.
  ignore_tags: [v0, v1, v2]

release:
  github:
    owner: org
    name: diffbot
  prerelease: auto
