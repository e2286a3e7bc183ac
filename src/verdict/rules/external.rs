//! A commit status or another app's check, whose log GitHub does not have.

use crate::report::{Action, Cause, Classification, Confidence, SignalKind, Strength};
use crate::snapshot::{Log, Source};
use crate::verdict::case::Trial;
use crate::verdict::ruling::Ruling;

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let job = Some(trial.case.job).filter(|job| job.log == Log::NotFetched)?;
    let detail = match &trial.case.run.source {
        Source::Actions(_) => return None,
        Source::App(app) => format!("a check of the app {app}"),
        Source::Statuses => "a commit status".to_owned(),
    };
    let reason = "It ran outside GitHub Actions, so its log was not seen.";
    let ruling = Ruling::new(
        Classification::ExternalUnknown,
        Confidence::Low,
        Cause::External,
        Action::CheckExternal,
        reason,
    );
    Some(ruling.with(SignalKind::ExternalCi, Strength::None, detail, [job]))
}
