//! The `ci-flake-classifier` command.

fn main() -> std::process::ExitCode {
    ci_flake_classifier::cli::main()
}
