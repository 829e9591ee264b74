#!/usr/bin/env bash
# Outputs key, a cache key for the files in CACHE_DIR, unless there are none or RESTORED_KEY has them all.
set -euo pipefail

[[ -d $CACHE_DIR ]] || exit 0
files=$(cd "$CACHE_DIR" && find . -type f | LC_ALL=C sort)
key=$CACHE_PREFIX$(cksum <<<"$files" | tr ' ' -)
if [[ -n $files && $key != "$RESTORED_KEY" ]]; then
  echo "key=$key" >>"$GITHUB_OUTPUT"
fi
