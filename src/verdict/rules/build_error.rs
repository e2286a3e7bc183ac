//! A compiler, linter, formatter, audit or resolver names the problem. No history clears that.

use super::{Rule, WhyNot, broken_base, broken_everywhere};
use crate::report::{Classification, Confidence};
use crate::verdict::change::Closeness;
use crate::verdict::evidence::{Evidence, OnBase};
use crate::verdict::ruling::Ruling;

pub(super) const RULE: Rule = Rule {
    name: "build_error",
    apply,
};

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    let reason = reason(evidence).ok_or("no compiler or static check names it")?;
    let ruling = match evidence.on_base {
        // A compiler gives the same answer each time, so one failure on the base is enough.
        OnBase::FailedOnce(failure) | OnBase::Broken { failure, .. } => {
            broken_base::ruling(evidence, &[failure])
        }
        OnBase::Absent | OnBase::Unread => {
            let ruling = Ruling::genuine(RULE.name, Confidence::Certain, reason);
            broken_everywhere::amend(evidence, ruling)
        }
    };
    Ok(Ruling {
        classification: Classification::Deterministic,
        confidence: Confidence::Certain,
        ..ruling
    })
}

fn reason(
    Evidence {
        failed_job,
        failure,
        change,
        ..
    }: &Evidence,
) -> Option<String> {
    if failure.is_build_error() {
        return Some(match (failure.files().first(), change) {
            (Some(file), Closeness::Touches(changed))
                if failed_job.whole_path(failure, file) == *changed =>
            {
                let mut maker = failed_job.snapshot.subject.maker_of_the_change();
                maker[..1].make_ascii_uppercase();
                format!("{maker} changes {changed}, and a build or static check fails there.")
            }
            (Some(file), _) => format!("A build or static check names a problem in {file}."),
            (None, _) => "A build or static check names the problem.".to_owned(),
        });
    }
    let never_flaky = &failed_job.snapshot.config().checks.deterministic;
    if failed_job
        .run
        .is_named_in(never_flaky, &failed_job.job.name)
        && failure.is_readable()
        && !failure.is_infrastructure()
    {
        let reason = "The repository's configuration says that this check is never flaky.";
        return Some(reason.to_owned());
    }
    None
}
