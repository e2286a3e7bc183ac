# shellcheck shell=bash
# What the action's scripts and the release's share.

readonly NAME=ci-flake-classifier

# annotate LEVEL MESSAGE. The message stays on one line, so no part of it can start another workflow command.
annotate() {
  local message=${2//%/%25}
  message=${message//$'\r'/%0D}
  printf '::%s title=%s::%s\n' "$1" "$NAME" "${message//$'\n'/%0A}"
}

die() {
  annotate error "$1"
  exit 2
}

# crate_version ROOT
crate_version() {
  sed -n '/^version = /{s/[^"]*"\([^"]*\)".*/\1/p;q;}' "$1/Cargo.toml"
}

# release_stem TARGET VERSION: the name of an archive, and of the folder in it. Cargo.toml tells cargo-binstall the same.
release_stem() {
  echo "$NAME-$1-v$2"
}

# sha256_of FILE
sha256_of() {
  if command -v sha256sum > /dev/null; then sha256sum; else shasum -a 256; fi < "$1" | cut -d ' ' -f 1
}
