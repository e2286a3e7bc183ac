#!/usr/bin/env bash
# Puts this version's release on PATH, unless the binary is there. Where no release can be had, build.sh goes on.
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

# fetch FILE URL [OPTION...]
fetch() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --max-time 120 --output "$@"
}

# fetch_with_token FILE PATH MEDIA_TYPE. On standard input the token is in no list of processes, and curl does not send
# it on to the host that GitHub redirects to.
fetch_with_token() {
  fetch "$1" "$GITHUB_API_URL/repos/$ACTION_REPOSITORY/releases/$2" --header "Accept: $3" --header @- \
    <<< "Authorization: Bearer $token"
}

# download_private FILE. Only the API takes a token, and it knows a file by its id.
download_private() {
  [ -n "$token" ] && command -v jq > /dev/null || return 1
  fetch_with_token release.json "tags/v$version" application/vnd.github+json || return 1
  local id
  id=$(jq --join-output --arg name "$1" 'first(.assets[] | select(.name == $name) | .id | numbers)' < release.json)
  [ -n "$id" ] && fetch_with_token "$1" "assets/$id" application/octet-stream
}

# download FILE. A public release costs none of the token's requests.
download() {
  fetch "$1" "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version/$1" 2> /dev/null || download_private "$1"
}

# An archive that cannot be verified is an error: building instead would hide that a release was tampered with.
verify() {
  download "$1.sha256" || die "The checksum of $1 could not be downloaded, so it was not used."
  [ "$(sha256_of "$1")" = "$(cut -d ' ' -f 1 "$1.sha256")" ] ||
    die "$1 does not match its checksum, so it was not used. Rerun the job, and report it if that happens again."
}

if command -v "$NAME" > /dev/null; then
  echo "Using $(command -v "$NAME")."
  exit
fi

token=${INPUT_DOWNLOAD_TOKEN:-$INPUT_TOKEN}
version=$(crate_version "$GITHUB_ACTION_PATH")
target=$(release_target)
stem=$(release_stem "$target" "$version")
folder="$RUNNER_TEMP/$NAME-install"
mkdir -p "$folder"
cd "$folder"

# An action that is used by its path has no repository.
if [ -n "$ACTION_REPOSITORY" ] && [ -n "$target" ] && download "$stem.tar.gz"; then
  verify "$stem.tar.gz"
  tar -xzf "$stem.tar.gz"
  echo "Using the release $stem, whose checksum matches."
  echo "$folder/$stem" >> "$GITHUB_PATH"
fi
