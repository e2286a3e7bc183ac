#!/usr/bin/env bash
# Builds the binary from the action's source, unless it is on PATH by now.
set -euo pipefail
# shellcheck source=common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

if command -v "$NAME" > /dev/null; then exit; fi

lack="No release of $NAME $(crate_version "$GITHUB_ACTION_PATH") could be had for this runner."
command -v cargo > /dev/null ||
  die "$lack Install Rust, or the binary, in an earlier step. For a private copy, give the input download-token."
echo "$lack Building it from source. For a private copy, the input download-token saves that."

folder="$RUNNER_TEMP/$NAME-install"
mkdir -p "$folder"
# Away from the workspace, whose toolchain file and Cargo configuration are not ours.
cd "$folder"
cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$folder" --target-dir "$folder/target"
echo "$folder/bin" >> "$GITHUB_PATH"
