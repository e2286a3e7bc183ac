//! What one job or check run did.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::support::log;

#[derive(Clone)]
pub struct Job {
    pub name: String,
    /// As REST spells it. `None` while the job is running.
    pub conclusion: Option<&'static str>,
    pub log: Log,
    pub annotations: Vec<Annotation>,
    /// What a check that is no job says of itself.
    pub title: Option<String>,
    pub summary: Option<String>,
    pub artifacts: Vec<Artifact>,
    /// Each name and conclusion, as the API lists them. Most tests need none.
    pub steps: Vec<(String, &'static str)>,
    /// How long after the others of its attempt it started.
    pub delay: SignedDuration,
    /// It stays in progress, whatever its conclusion.
    pub is_stuck: bool,
    /// A test reporter posted it. It is in a suite of Actions, and is no job.
    pub is_a_report: bool,
}

/// One JUnit report.
#[derive(Clone)]
pub struct Artifact {
    pub name: String,
    pub report: String,
    pub is_zipped: bool,
}

#[derive(Clone)]
pub enum Log {
    /// The steps after checkout. The server adds checkout's lines and the times.
    Steps(Arc<str>),
    Verbatim(Arc<[u8]>),
    Missing,
    Expired,
}

#[derive(Clone)]
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub title: Option<String>,
    /// As GraphQL spells it.
    pub level: &'static str,
    pub message: String,
}

fn job(name: &str, conclusion: Option<&'static str>, log: Log) -> Job {
    Job {
        name: name.to_owned(),
        conclusion,
        log,
        annotations: Vec::new(),
        title: None,
        summary: None,
        artifacts: Vec::new(),
        steps: Vec::new(),
        delay: SignedDuration::ZERO,
        is_stuck: false,
        is_a_report: false,
    }
}

/// Its log shows as many tests as [`log::pytest`] runs.
pub fn pass(name: &str) -> Job {
    pass_with(name, log::pytest_passing(4))
}

pub fn pass_with(name: &str, steps: impl AsRef<str>) -> Job {
    let log = format!("{}Cleaning up orphan processes\n", steps.as_ref());
    job(name, Some("success"), Log::Steps(log.into()))
}

/// `steps` usually comes from [`log`].
pub fn fail(name: &str, steps: impl AsRef<str>) -> Job {
    job(name, Some("failure"), Log::Steps(steps.as_ref().into()))
}

/// GitHub tells a timeout, a fail-fast and a person's click apart only by `reason`.
pub fn cancelled(name: &str, reason: &str) -> Job {
    job(
        name,
        Some("cancelled"),
        Log::Steps("##[error]The operation was canceled.\n".into()),
    )
    .note(reason)
}

/// As [`cancelled`], after it had run `steps`.
pub fn cancelled_after(name: &str, steps: &str, reason: &str) -> Job {
    let log = format!("{steps}##[error]The operation was canceled.\n");
    job(name, Some("cancelled"), Log::Steps(log.into())).note(reason)
}

pub fn skipped(name: &str) -> Job {
    job(name, Some("skipped"), Log::Missing)
}

pub fn running(name: &str) -> Job {
    job(name, None, Log::Missing)
}

/// A test reporter's check, which counts `failed` tests and annotates those that are `shown`, each
/// with its error.
pub fn reporter(name: &str, failed: usize, shown: &[(&str, &str)]) -> Job {
    let annotation = |(test, error): &(&str, &str)| Annotation {
        path: log::TEST_FILE.to_owned(),
        line: 7,
        title: Some(format!("test_cart.{test}")),
        level: "FAILURE",
        message: (*error).to_owned(),
    };
    Job {
        title: Some(format!(
            "{} tests run, 3 passed, 0 skipped, {failed} failed.",
            failed + 3
        )),
        annotations: shown.iter().map(annotation).collect(),
        is_a_report: true,
        ..job(name, Some("failure"), Log::Missing)
    }
}

impl Job {
    /// It waited for a runner until the others of its attempt had ended.
    pub fn started_late(self) -> Self {
        Self {
            delay: SignedDuration::from_secs(45),
            ..self
        }
    }

    pub fn stuck(self) -> Self {
        Self {
            is_stuck: true,
            ..self
        }
    }

    pub fn conclusion(self, conclusion: &'static str) -> Self {
        Self {
            conclusion: Some(conclusion),
            ..self
        }
    }

    pub fn verbatim_log(self, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self {
            log: Log::Verbatim(bytes.into()),
            ..self
        }
    }

    pub fn log_missing(self) -> Self {
        Self {
            log: Log::Missing,
            ..self
        }
    }

    pub fn log_expired(self) -> Self {
        Self {
            log: Log::Expired,
            ..self
        }
    }

    pub fn artifact(self, name: &str, report: impl Into<String>) -> Self {
        self.upload(name, report.into(), true)
    }

    /// As with `archive: false`.
    pub fn unzipped_artifact(self, name: &str, report: impl Into<String>) -> Self {
        self.upload(name, report.into(), false)
    }

    fn upload(mut self, name: &str, report: String, is_zipped: bool) -> Self {
        self.artifacts.push(Artifact {
            name: name.to_owned(),
            report,
            is_zipped,
        });
        self
    }

    /// The steps after checkout. The runner's own are added around them.
    pub fn steps(mut self, steps: &[(&str, &'static str)]) -> Self {
        let before = ["Set up job", "Run actions/checkout@v4"].map(|name| (name, "success"));
        let after = ["Post Run actions/checkout@v4", "Complete job"].map(|name| (name, "success"));
        let all = before.iter().chain(steps).chain(&after);
        self.steps = all.map(|&(name, its)| (name.to_owned(), its)).collect();
        self
    }

    pub fn summary(self, text: &str) -> Self {
        Self {
            summary: Some(text.to_owned()),
            ..self
        }
    }

    /// An annotation of the runner's own, which GitHub files under `.github`.
    pub fn note(self, message: &str) -> Self {
        self.annotation(".github", 1, message)
    }

    pub fn titled_note(self, title: &str, message: &str) -> Self {
        let mut job = self.note(message);
        job.annotations.last_mut().expect("it was just added").title = Some(title.to_owned());
        job
    }

    pub fn annotation(mut self, path: &str, line: u32, message: &str) -> Self {
        self.annotations.push(Annotation {
            path: path.to_owned(),
            line,
            title: None,
            level: "FAILURE",
            message: message.to_owned(),
        });
        self
    }
}
