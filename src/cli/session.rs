//! The runtime, and the connection that every command which talks to GitHub starts with.

use super::CliResult;
use crate::collect::reading;
use crate::github::{Cache, Connection, GitHub, Host, Token};

/// Each worker may be scanning a log, so their number bounds memory.
const MAX_WORKERS: usize = 4;

/// Runs `work` to its end on this thread.
pub(super) fn block_on<T>(work: impl Future<Output = T>) -> CliResult<T> {
    let cores = std::thread::available_parallelism().map_or(2, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores.min(MAX_WORKERS))
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(work);
    // A name lookup that hangs must not hold the answer back.
    runtime.shutdown_background();
    Ok(outcome)
}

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
    block_on(async {
        let github = Connection::new(host, token).and_then(|it| it.with_cache(cache).open());
        work(github.map_err(reading("from GitHub"))?).await
    })?
}
