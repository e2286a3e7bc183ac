# The version is pinned here, and not in a rust-toolchain.toml, which would make everyone who builds a clone download it.
name: Rust toolchain
description: Installs the oldest Rust that Cargo.toml allows, so that a new lint cannot fail an old commit.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --component clippy,rustfmt --no-self-update
        rustup default "$version"
