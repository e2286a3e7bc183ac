//! One run of a command, in a process group of its own so that all of it can be ended.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::timeout;

use super::guard::Guard;
use super::no_test::NoTestWatch;
use super::tail::Tail;
use super::{Repetition, StartError, strays};
use crate::extract::{Patterns, Scanner};
use crate::report::{CommandRun, FailedTest};
use crate::statistics::rounded;

const CHUNK_BYTES: usize = 64 * 1024;
/// A daemon that could not be found may hold the pipes open for ever.
const WAIT_FOR_LAST_OUTPUT: Duration = Duration::from_secs(1);

/// All the processes of a run, which are ended when this is dropped.
struct Group<'a> {
    leader: Box<dyn ChildWrapper>,
    /// `None` once it has been ended.
    id: Option<u32>,
    /// `NAME=VALUE` in the environment of each.
    mark: String,
    guard: &'a Guard,
}

impl Group<'_> {
    fn end(&mut self) {
        let Some(id) = self.id.take() else { return };
        // First, while their parents still show whose children they are.
        strays::end(&self.mark, &[id].into());
        // It fails only if nothing is left to end.
        let _ = self.leader.start_kill();
        self.guard.forget(id);
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        self.end();
    }
}

/// Systems differ in which folder they take `./gradlew` from.
fn path_of(program: &str, folder: Option<&Path>) -> PathBuf {
    match folder {
        Some(folder) if program.contains(std::path::is_separator) => folder.join(program),
        _ => PathBuf::from(program),
    }
}

fn start<'a>(repetition: &Repetition, guard: &'a Guard) -> Result<Group<'a>, StartError> {
    let (program, arguments) = repetition
        .command
        .split_first()
        .map_or(("", &[][..]), |(program, arguments)| {
            (program.as_str(), arguments)
        });
    let folder = repetition.folder.as_ref().map(|it| it.path.as_path());
    let value = guard.next_value();
    let mut wrapped = CommandWrap::with_new(path_of(program, folder), |command| {
        command
            .args(arguments)
            .env(&guard.variable, &value)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(folder) = folder {
            command.current_dir(folder).env("PWD", folder);
        }
    });
    #[cfg(unix)]
    wrapped.wrap(process_wrap::tokio::ProcessGroup::leader());
    #[cfg(windows)]
    wrapped
        .wrap(process_wrap::tokio::KillOnDrop)
        .wrap(process_wrap::tokio::JobObject);
    let leader = wrapped.spawn().map_err(|source| StartError {
        program: program.to_owned(),
        source,
    })?;
    let id = leader.id();
    if let Some(id) = id {
        guard.watch(id);
    }
    Ok(Group {
        leader,
        id,
        mark: format!("{}={value}", guard.variable),
        guard,
    })
}

pub(super) async fn run(
    repetition: &Repetition,
    guard: &Guard,
    patterns: &Patterns,
) -> Result<CommandRun, StartError> {
    let started = Instant::now();
    let mut group = start(repetition, guard)?;
    let (stdout, stderr) = (group.leader.stdout().take(), group.leader.stderr().take());
    let scanner = RefCell::new(Scanner::new(patterns));
    let watch = RefCell::new(NoTestWatch::new(&repetition.command));
    let read = |lines: &[u8]| {
        scanner.borrow_mut().feed(lines);
        watch.borrow_mut().feed(lines);
    };
    let (mut stdout_tail, mut stderr_tail) = (Tail::default(), Tail::default());
    let (status, duration) = {
        let reading = futures::future::join(
            drain(stdout, &mut stdout_tail, &read),
            drain(stderr, &mut stderr_tail, &read),
        );
        let mut reading = std::pin::pin!(futures::future::maybe_done(reading));
        let keep_reading = async {
            reading.as_mut().await;
            std::future::pending().await
        };
        let status = tokio::select! {
            biased;
            status = timeout(repetition.timeout, group.leader.inner_mut().wait()) => status,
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
    let mut failed = if exit_code == Some(0) {
        Vec::new()
    } else {
        scanner.into_inner().finish().tests
    };
    let ran_no_test =
        exit_code.and_then(|code| watch.into_inner().finish(code, !failed.is_empty()));
    if ran_no_test.is_some() {
        failed.clear();
    }
    Ok(CommandRun {
        passed: exit_code == Some(0) && ran_no_test.is_none(),
        exit_code,
        timed_out,
        duration_seconds: rounded(duration.as_secs_f64()),
        stdout_tail: stdout_tail.into_text(),
        stderr_tail: stderr_tail.into_text(),
        failed_tests: failed.into_iter().map(FailedTest::from).collect(),
        tree_changed: false,
        ran_no_test,
    })
}

/// Both streams go to the same readers, as in a CI log, and by whole lines so that they do not cut into
/// each other.
async fn drain(stream: Option<impl AsyncRead + Unpin>, tail: &mut Tail, read: &impl Fn(&[u8])) {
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
        read(pending.drain(..ready).as_slice());
    }
    read(&pending);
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
