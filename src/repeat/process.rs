//! One run of a command, in a process group of its own so that all of it can be ended.

use std::cell::RefCell;
use std::process::Stdio;
use std::time::{Duration, Instant};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::timeout;

use super::StartError;
use super::tail::Tail;
use crate::extract::{Patterns, Scanner};
use crate::report::{CommandRun, FailedTest};
use crate::statistics::rounded;

const CHUNK_BYTES: usize = 64 * 1024;
/// A daemon that left the group may hold the pipes open for ever.
const WAIT_FOR_LAST_OUTPUT: Duration = Duration::from_secs(1);

/// Ends the whole group when it is dropped.
struct Group(Box<dyn ChildWrapper>);

impl Group {
    fn end(&mut self) {
        // It fails only if nothing is left to end.
        let _ = self.0.start_kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end();
    }
}

fn start(command: &[String]) -> Result<Group, StartError> {
    let (program, arguments) = command
        .split_first()
        .map_or(("", &[][..]), |(program, arguments)| {
            (program.as_str(), arguments)
        });
    let mut wrapped = CommandWrap::with_new(program, |command| {
        command
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
    });
    #[cfg(unix)]
    wrapped.wrap(process_wrap::tokio::ProcessGroup::leader());
    #[cfg(windows)]
    wrapped.wrap(process_wrap::tokio::JobObject);
    wrapped.spawn().map(Group).map_err(|source| StartError {
        program: program.to_owned(),
        source,
    })
}

pub(super) async fn run(
    command: &[String],
    limit: Duration,
    patterns: &Patterns,
) -> Result<CommandRun, StartError> {
    let started = Instant::now();
    let mut group = start(command)?;
    let (stdout, stderr) = (group.0.stdout().take(), group.0.stderr().take());
    let scanner = RefCell::new(Scanner::new(patterns));
    let (mut stdout_tail, mut stderr_tail) = (Tail::default(), Tail::default());
    let (status, duration) = {
        let reading = futures::future::join(
            drain(stdout, &mut stdout_tail, &scanner),
            drain(stderr, &mut stderr_tail, &scanner),
        );
        let mut reading = std::pin::pin!(futures::future::maybe_done(reading));
        let keep_reading = async {
            reading.as_mut().await;
            std::future::pending().await
        };
        let status = tokio::select! {
            biased;
            status = timeout(limit, group.0.inner_mut().wait()) => status,
            never = keep_reading => never,
        };
        let duration = started.elapsed();
        // Also after a normal exit: a server left behind would disturb the next run.
        group.end();
        let _ = timeout(WAIT_FOR_LAST_OUTPUT, reading).await;
        (status, duration)
    };
    let timed_out = status.is_err();
    let exit_code = status.ok().and_then(|status| status.ok()?.code());
    let passed = exit_code == Some(0);
    let failed = if passed {
        Vec::new()
    } else {
        scanner.into_inner().finish().tests
    };
    Ok(CommandRun {
        passed,
        exit_code,
        timed_out,
        duration_seconds: rounded(duration.as_secs_f64()),
        stdout_tail: stdout_tail.into_text(),
        stderr_tail: stderr_tail.into_text(),
        failed_tests: failed.into_iter().map(FailedTest::from).collect(),
        tree_changed: false,
    })
}

/// Both streams go to one scanner, as in a CI log, and by whole lines so that they do not cut into
/// each other.
async fn drain(
    stream: Option<impl AsyncRead + Unpin>,
    tail: &mut Tail,
    scanner: &RefCell<Scanner>,
) {
    let Some(mut stream) = stream else { return };
    let (mut chunk, mut pending) = (vec![0; CHUNK_BYTES], Vec::new());
    while let Ok(length @ 1..) = stream.read(&mut chunk).await {
        tail.push(&chunk[..length]);
        pending.extend_from_slice(&chunk[..length]);
        let whole_lines = memchr::memrchr(b'\n', &pending).map_or(0, |end| end + 1);
        let ready = if pending.len() - whole_lines > CHUNK_BYTES {
            pending.len()
        } else {
            whole_lines
        };
        scanner.borrow_mut().feed(pending.drain(..ready).as_slice());
    }
    scanner.borrow_mut().feed(&pending);
}

/// Ctrl-C, or a request to end. A group of its own does not get the terminal's signals, so we must
/// pass them on.
pub(super) async fn interruption() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [
            SignalKind::interrupt(),
            SignalKind::terminate(),
            SignalKind::hangup(),
        ];
        let mut signals: Vec<_> = kinds
            .into_iter()
            .filter_map(|kind| signal(kind).ok())
            .collect();
        std::future::poll_fn(|context| {
            let has_come = signals
                .iter_mut()
                .any(|signal| signal.poll_recv(context).is_ready());
            if has_come {
                std::task::Poll::Ready(())
            } else {
                std::task::Poll::Pending
            }
        })
        .await;
    }
    #[cfg(not(unix))]
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}
