//! Runs the command in our own process group and with our standard input, as if it stood alone.

use std::io::{self, PipeReader, Read};
use std::process::ExitStatus;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use tokio::process::{Child, Command};

use super::Muting;
use super::relay::{Relay, Stream};

const CHUNK_BYTES: usize = 64 * 1024;
const QUEUED_CHUNKS: usize = 4;
/// A child that was left in the background may hold the pipes open for ever, and write to them. So
/// once the command has ended, we wait this long for more, and read more than a pipe can hold.
const WAIT_FOR_LAST_OUTPUT: Duration = Duration::from_secs(1);
const MAX_LAST_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Code(u8),
    /// The command died of a signal, or was sent one. With the code that stands for that.
    Signal(u8),
}

enum Event {
    Output(Stream, Vec<u8>),
    CommandEnded,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Code(code) | Self::Signal(code) => code,
        }
    }

    fn of(status: ExitStatus, was_signalled: bool) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signal(u8::try_from(128 + signal).unwrap_or(u8::MAX));
        }
        match status.code().and_then(|code| u8::try_from(code).ok()) {
            Some(code) if code == 0 || !was_signalled => Self::Code(code),
            // On Windows, the code of a crash is a large one.
            code => Self::Signal(code.unwrap_or(u8::MAX)),
        }
    }
}

pub(super) async fn run(muting: &Muting, relay: Relay) -> io::Result<(Exit, Relay)> {
    // Before the command starts, so that no signal can end us and leave it running.
    let mut signals = signals::Signals::listen()?;
    let (sender, events) = sync_channel(QUEUED_CHUNKS);
    let mut child = start(muting, &sender)?;
    let relaying = tokio::task::spawn_blocking(|| relay_all(events, relay));
    let mut was_signalled = false;
    let status = loop {
        tokio::select! {
            biased;
            signal = signals.next() => {
                was_signalled = true;
                signals::forward(signal, &child);
            }
            status = child.wait() => break status?,
        }
    };
    thread::spawn(move || sender.send(Event::CommandEnded).is_ok());
    // Whoever reads our output may have stopped, and a signal must still end us.
    let relay = tokio::select! {
        relay = relaying => relay?,
        _ = signals.next() => return Err(io::ErrorKind::Interrupted.into()),
    };
    Ok((Exit::of(status, was_signalled), relay))
}

fn start(muting: &Muting, events: &SyncSender<Event>) -> io::Result<Child> {
    let open = |stream| {
        let (reader, writer) = io::pipe()?;
        let events = events.clone();
        thread::spawn(move || read_all(reader, stream, &events));
        io::Result::Ok(writer)
    };
    let stdout = open(Stream::Out)?;
    // Only one pipe keeps the order of the two, which shows where both go to one place.
    let stderr = if streams_are_one() {
        stdout.try_clone()?
    } else {
        open(Stream::Error)?
    };
    Command::new(&muting.program)
        .args(&muting.arguments)
        .stdout(stdout)
        .stderr(stderr)
        .spawn()
}

#[cfg(unix)]
fn streams_are_one() -> bool {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::fs::MetadataExt;

    let identity = |stream: BorrowedFd| {
        let file = std::fs::File::from(stream.try_clone_to_owned().ok()?);
        file.metadata().ok().map(|its| (its.dev(), its.ino()))
    };
    let out = identity(io::stdout().as_fd());
    out.is_some() && out == identity(io::stderr().as_fd())
}

#[cfg(not(unix))]
fn streams_are_one() -> bool {
    false
}

fn read_all(mut pipe: PipeReader, stream: Stream, events: &SyncSender<Event>) {
    let mut chunk = vec![0; CHUNK_BYTES];
    loop {
        let bytes = match pipe.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(length) => chunk[..length].to_vec(),
        };
        if events.send(Event::Output(stream, bytes)).is_err() {
            return;
        }
    }
}

/// Where the output cannot be passed on, it returns early. That closes the pipes, as `head` would.
fn relay_all(events: Receiver<Event>, mut relay: Relay) -> Relay {
    while let Ok(Event::Output(stream, bytes)) = events.recv() {
        if relay.pass_on(stream, &bytes).is_err() {
            return relay;
        }
    }
    let (mut patience, mut room) = (WAIT_FOR_LAST_OUTPUT, MAX_LAST_BYTES);
    while room > 0 && !patience.is_zero() {
        // Time that is spent on writing does not count, since a slow reader must lose nothing.
        let since = Instant::now();
        let Ok(Event::Output(stream, bytes)) = events.recv_timeout(patience) else {
            break;
        };
        patience = patience.saturating_sub(since.elapsed());
        room = room.saturating_sub(bytes.len());
        if relay.pass_on(stream, &bytes).is_err() {
            break;
        }
    }
    relay
}

#[cfg(unix)]
mod signals {
    use std::io::{self, IsTerminal};

    use process_wrap::tokio::ChildWrapper;
    use tokio::process::Child;
    use tokio::signal::unix::{Signal, SignalKind, signal};

    /// Those that a terminal's keys send, to the command as well as to us.
    const OF_A_KEY: [SignalKind; 2] = [SignalKind::interrupt(), SignalKind::quit()];
    const OTHERS: [SignalKind; 2] = [SignalKind::terminate(), SignalKind::hangup()];

    pub struct Signals(Vec<(SignalKind, Signal)>);

    impl Signals {
        pub fn listen() -> io::Result<Self> {
            let kinds = OF_A_KEY.into_iter().chain(OTHERS);
            let listeners = kinds.map(|kind| Ok((kind, signal(kind)?)));
            listeners.collect::<io::Result<_>>().map(Self)
        }

        pub async fn next(&mut self) -> SignalKind {
            let waits = self.0.iter_mut().map(|(kind, listener)| {
                Box::pin(async {
                    listener.recv().await;
                    *kind
                })
            });
            futures::future::select_all(waits).await.0
        }
    }

    pub fn forward(kind: SignalKind, child: &Child) {
        // Many runners take a second Ctrl-C for an order to skip their clean-up.
        if !(OF_A_KEY.contains(&kind) && io::stdin().is_terminal()) {
            // It fails only if the command has ended.
            let _ = child.signal(kind.as_raw_value());
        }
    }
}

#[cfg(not(unix))]
mod signals {
    pub struct Signals(tokio::signal::windows::CtrlC);

    impl Signals {
        pub fn listen() -> std::io::Result<Self> {
            tokio::signal::windows::ctrl_c().map(Self)
        }

        pub async fn next(&mut self) -> Option<()> {
            self.0.recv().await
        }
    }

    /// The console has told the command already.
    pub fn forward(_: Option<()>, _: &tokio::process::Child) {}
}
