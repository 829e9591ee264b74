#!/usr/bin/env bash
# Downloads the release that the action's ref stands for, and verifies its checksum.
# Outputs: dir, the binary's folder; build-key, a cache key, if there is no release to download; and
# cache-dir and cache-prefix, where diffbot keeps its downloads and how their cache keys start.
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Never falls back to github.com, where a stranger may own the name of an Enterprise Server's repository.
repository_url=${DIFFBOT_REPOSITORY_URL:-$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-}}
ref=${ACTION_REF:-}
# Gitea and Forgejo take actions from other servers, so there a stranger may own the name on this one.
if [[ ${GITHUB_API_URL:-} == */api/v1 && -z ${DIFFBOT_REPOSITORY_URL:-} ]]; then
  ref=
fi
# The token goes to no server but the one that it is from.
token=
if [[ -n ${GITHUB_SERVER_URL:-} && $repository_url == "$GITHUB_SERVER_URL"/* ]]; then
  token=${GITHUB_TOKEN:-}
fi
release_tag='^v[0-9]+[.][0-9]+[.][0-9]+(-[0-9A-Za-z.-]+)?$'

fail() {
  echo "::error::$1"
  exit 2
}

case "$(uname -s)" in
  Linux) os=linux cache_home=${XDG_CACHE_HOME:-${HOME:-}/.cache} ;;
  Darwin) os=darwin cache_home=${HOME:-}/Library/Caches ;;
  *) fail "diffbot runs on Linux and macOS only." ;;
esac
case "$(uname -m)" in
  x86_64) arch=amd64 ;;
  aarch64 | arm64) arch=arm64 ;;
  *) arch=$(uname -m) ;;
esac
sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

ls_remote() {
  GIT_TERMINAL_PROMPT=0 git -C "$RUNNER_TEMP" ls-remote --heads --tags "$repository_url" 2>/dev/null
}

# The token passes through the environment here, and through standard input for curl: no process list shows it.
list_refs() {
  ls_remote && return
  [[ -n $token ]] || return
  local login
  login=$(printf 'x-access-token:%s' "$token" | base64 | tr -d '\n')
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraheader" GIT_CONFIG_VALUE_0="Authorization: Basic $login" ls_remote
}

# Git does not try again, so curl waits for the server. A refusal ends that wait at once.
list_refs_patiently() {
  list_refs && return
  get --output /dev/null "$repository_url/info/refs?service=git-upload-pack" 2>/dev/null || true
  list_refs
}

# Prints the release at the same commit as the ref, which may be a moving tag, a branch or a commit.
find_release() {
  if [[ $ref =~ $release_tag ]]; then
    echo "$ref"
  elif [[ -n $ref ]]; then
    list_refs_patiently |
      awk -v ref="$ref" -v release_tag="$release_tag" '
        # An annotated tag comes twice, the second time with its commit.
        { sub(/\^[{][}]$/, "", $2); commit[$2] = $1 }
        END {
          wanted = ref
          if (("refs/heads/" ref) in commit) wanted = commit["refs/heads/" ref]
          if (("refs/tags/" ref) in commit) wanted = commit["refs/tags/" ref]
          for (name in commit)
            if (commit[name] == wanted && sub(/^refs\/tags\//, "", name) && name ~ release_tag) print name
        }' | sort | head -n 1
  fi
}

# Tries for about a minute. Unless the server then says that there is no such file for us, it leaves
# the file $outage, which also spares later calls the wait. A variable would not leave a subshell.
get() {
  [[ ! -e $outage ]] || return
  : >"$headers"
  curl --fail --silent --show-error --location --retry 6 --retry-connrefused --retry-max-time 120 \
    --connect-timeout 20 --max-time 300 --dump-header "$headers" "$@" && return
  case $(awk '/^HTTP\// { status = $2 } END { print status }' "$headers") in
    401 | 403 | 404) ;;
    *) touch "$outage" ;;
  esac
  return 1
}

get_with_token() {
  get --header @- "$@" <<<"Authorization: Bearer $token"
}

# GitHub gives out the files of a private release only through its API. A job's container may have no jq.
asset_url() {
  local releases=${GITHUB_API_URL:-}/repos/${repository_url#"$GITHUB_SERVER_URL"/}/releases
  get_with_token "$releases/tags/$release" | tr ',{}' '\n' | awk -F '"' -v name="$1" -v assets="$releases/assets/" '
    $2 == "url" && $4 ~ /\/releases\/assets\/[0-9]+$/ { id = $4; sub(/.*\//, "", id) }
    $2 == "name" && $4 == name && id != "" && !found++ { print assets id }'
}

fetch() {
  local url=$repository_url/releases/download/$release/$1 asset
  get --output "$dir/$1" "$url" && return
  [[ -n $token ]] || return
  asset=$(asset_url "$1") || asset=
  get_with_token --header 'Accept: application/octet-stream' --output "$dir/$1" "${asset:-$url}"
}

listed_checksum() {
  awk -v archive="$1" '$2 == archive { print $1 }' "$dir/checksums.txt"
}

# Sets archive and decompress. zstd unpacks faster, but not every runner or release has it.
fetch_archive() {
  archive=diffbot_${os}_$arch.tar.zst decompress=zstd
  if command -v zstd >/dev/null && [[ -n $(listed_checksum "$archive") ]] && fetch "$archive"; then
    return
  fi
  archive=diffbot_${os}_$arch.tar.gz decompress=gzip
  fetch "$archive"
}

# Takes whole folders, since the program embeds files that are not Go.
source_hash() {
  cd "$source_dir"
  find cmd comment diff internal render setup go.mod go.sum -type f ! -path '*/testdata/*' ! -name '*_test.go' -print0 |
    LC_ALL=C sort -z | xargs -0 "${sha256[@]}" | "${sha256[@]}" | cut -c 1-32
}

# The path is the same in every run, because it is part of a cache's identity.
dir=$RUNNER_TEMP/diffbot-bin
rm -rf "$dir"
mkdir -p "$dir"
headers=$dir/headers
outage=$dir/outage
{
  echo "dir=$dir"
  echo "cache-dir=$cache_home/diffbot"
  # Each month starts afresh, which drops what is no longer used.
  echo "cache-prefix=diffbot-public-downloads-$(date -u +%Y-%m)-"
} >>"$GITHUB_OUTPUT"

release=$(find_release) || release=
if [[ -n $release ]] && fetch checksums.txt && fetch_archive; then
  expected=$(listed_checksum "$archive")
  actual=$("${sha256[@]}" <"$dir/$archive" | cut -d ' ' -f 1)
  [[ $actual == "$expected" ]] || fail "The checksum of $archive in release $release is $actual, not ${expected:-listed}."
  "$decompress" -dc "$dir/$archive" | tar -xf - -C "$dir" diffbot
  echo "Using diffbot $release."
else
  if [[ -e $outage ]]; then
    echo "::warning::The server with the releases of diffbot keeps failing: using a build from source, which can take minutes."
  else
    echo "No release to download for ${ACTION_REF:-this copy of the action}: using a build from source."
  fi
  key=diffbot-$os-$arch-$(source_hash)
  echo "build-key=$key" >>"$GITHUB_OUTPUT"
fi
rm -f "$dir/checksums.txt" "$dir"/diffbot_*.tar.* "$headers" "$outage"
