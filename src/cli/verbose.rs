//! `--verbose`: the library's `tracing` events, as lines on standard error.

use std::fmt;
use std::io::Write;
use std::time::Instant;

use tracing::field::{Field, Visit};
use tracing::{Event, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::render::plain;
use crate::text::{indentation, redact};

/// Holds the moment at which the command started.
struct Printer(Instant);

#[derive(Default)]
struct Message(String);

pub(super) fn start() {
    let subscriber = tracing_subscriber::registry().with(Printer(Instant::now()));
    // It fails only where a program that calls `cli::main` has a subscriber of its own.
    let _ = tracing::subscriber::set_global_default(subscriber);
}

pub(super) fn is_on() -> bool {
    tracing::enabled!(tracing::Level::DEBUG)
}

impl<S: Subscriber> Layer<S> for Printer {
    /// Other crates log whole addresses and headers, which may hold a signature or the token.
    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    /// Messages quote logs, so each is masked and made one line of inert text.
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut message = Message::default();
        event.record(&mut message);
        let (seconds, indent) = (self.0.elapsed().as_secs_f32(), indentation(&message.0));
        let text = plain(redact(&message.0).trim_start());
        let _ = writeln!(std::io::stderr(), "[{seconds:6.2}s] {:indent$}{text}", "");
    }
}

impl Visit for Message {
    fn record_debug(&mut self, _: &Field, value: &dyn fmt::Debug) {
        self.0 += &format!("{value:?}");
    }
}
