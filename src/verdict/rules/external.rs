//! A commit status or another app's check, whose log GitHub does not have.

use super::{Rule, WhyNot};
use crate::report::{Action, Cause, Classification, SignalKind};
use crate::snapshot::{Log, Source};
use crate::verdict::evidence::Evidence;
use crate::verdict::ruling::{Ruling, context};

pub(super) const RULE: Rule = Rule {
    name: "external",
    apply,
};

fn apply(Evidence { failed_job, .. }: &Evidence) -> Result<Ruling, WhyNot> {
    let detail = match &failed_job.run.source {
        Source::Pipeline(_) | Source::UnreadPipeline => return Err("its log can be read"),
        Source::App(app) => format!("a check of the app {app}"),
        Source::Statuses => "a commit status".to_owned(),
    };
    if failed_job.job.log != Log::NotFetched {
        return Err("its log was supplied");
    }
    let reason = match &failed_job.job.outside {
        Some(outside) => format!(
            "It ran on {}, where its log could not be read.",
            outside.title
        ),
        None => "It ran outside GitHub Actions, so its log was not seen.".to_owned(),
    };
    let ruling = Ruling {
        classification: Classification::ExternalUnknown,
        cause: Cause::External,
        action: Action::CheckExternal,
        ..Ruling::unknown(RULE.name, reason)
    };
    Ok(ruling.with(context(SignalKind::ExternalCi, detail, [failed_job.job])))
}
