//! What every command that talks to GitHub starts with.

use super::CliResult;
use crate::collect::reading;
use crate::github::{Cache, GitHub, Host, Token};

/// Runs `work` with a connection to `host`.
pub(super) fn with_github<T>(
    host: Host,
    use_cache: bool,
    work: impl AsyncFnOnce(GitHub) -> CliResult<T>,
) -> CliResult<T> {
    let token = Token::from_environment(&host)?;
    let cache = if use_cache {
        Cache::of_user(&host)
    } else {
        Cache::default()
    };
    // Each worker may be scanning a log, so their number bounds memory.
    let workers = std::thread::available_parallelism()
        .map_or(2, usize::from)
        .min(4);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        work(GitHub::connect(host, &token, cache).map_err(reading("from GitHub"))?).await
    });
    // A name lookup that hangs must not hold the answer back.
    runtime.shutdown_background();
    outcome
}
