#!/usr/bin/env bash
# Gets the binary on PATH: the one that is there, else this version's release, else one built from the action's source.
set -euo pipefail
# shellcheck source=common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

release_target() {
  case "$RUNNER_OS $RUNNER_ARCH" in
    "Linux X64") echo x86_64-unknown-linux-musl ;;
    "Linux ARM64") echo aarch64-unknown-linux-musl ;;
    "macOS X64") echo x86_64-apple-darwin ;;
    "macOS ARM64") echo aarch64-apple-darwin ;;
    "Windows X64") echo x86_64-pc-windows-msvc ;;
  esac
}

# download FILE
download() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --max-time 120 --output "$1" \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version/$1"
}

# An archive that cannot be verified is an error: building instead would hide that a release was tampered with.
verify() {
  download "$1.sha256" || die "The checksum of $1 could not be downloaded, so it was not used."
  [ "$(sha256_of "$1")" = "$(cut -d ' ' -f 1 "$1.sha256")" ] ||
    die "$1 does not match its checksum, so it was not used. Rerun the job, and report it if that happens again."
}

build() {
  command -v cargo > /dev/null ||
    die "No release of $NAME $version could be had for this runner. Install Rust, or the binary, in an earlier step."
  echo "No release of $NAME $version could be had for this runner. Building it from source."
  cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$folder" --target-dir "$folder/target"
}

if command -v "$NAME" > /dev/null; then
  echo "Using $(command -v "$NAME")."
  exit
fi

version=$(crate_version "$GITHUB_ACTION_PATH")
target=$(release_target)
stem=$(release_stem "$target" "$version")
folder="$RUNNER_TEMP/$NAME-install"
mkdir -p "$folder"
# Away from the workspace, whose toolchain file and Cargo configuration are not ours.
cd "$folder"

# An action that is used by its path has no repository.
if [ -n "$ACTION_REPOSITORY" ] && [ -n "$target" ] && download "$stem.tar.gz"; then
  verify "$stem.tar.gz"
  tar -xzf "$stem.tar.gz"
  echo "Using the release $stem, whose checksum matches."
  echo "$folder/$stem" >> "$GITHUB_PATH"
else
  build
  echo "$folder/bin" >> "$GITHUB_PATH"
fi
