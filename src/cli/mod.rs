//! The command line.

mod inspect;

/// Runs the command that the process's arguments name.
pub fn main() -> std::process::ExitCode {
    use std::io::Write;
    let path = std::env::args().nth(2).unwrap_or_default();
    let outcome = inspect::inspect(path.as_ref()).and_then(|json| writeln!(std::io::stdout(), "{json:#}"));
    std::process::ExitCode::from(if outcome.is_ok() { 0 } else { 2 })
}
