//! Makes reads one at a time, so that each fails by itself, and says what came of them.

use serde::de::DeserializeOwned;

use crate::github::{GitHub, GitHubError, Repo, Section};
use crate::report::{Diagnosis, Health};
use crate::text::{count, redact};

/// What some reads are for.
#[derive(Clone, Copy)]
pub(super) struct Purpose {
    pub permissions: &'static [&'static str],
    /// What a verdict loses without them. `None` if there is then no verdict at all.
    pub cost: Option<&'static str>,
}

impl Purpose {
    pub const fn new(permissions: &'static [&'static str], cost: &'static str) -> Self {
        Self {
            permissions,
            cost: Some(cost),
        }
    }
}

pub(super) struct Trial<'a> {
    pub github: &'a GitHub,
    pub repo: &'a Repo,
    /// The tool's version and the server's, for a bug report.
    versions: String,
    /// The checks that have already found something, among them each missing permission.
    known_troubles: Vec<&'static str>,
    passed: usize,
    failures: Vec<Diagnosis>,
    untried: Vec<String>,
}

impl<'a> Trial<'a> {
    pub fn new(
        github: &'a GitHub,
        repo: &'a Repo,
        enterprise_version: Option<String>,
        so_far: &[Diagnosis],
    ) -> Self {
        let mut versions = format!(
            "{} {} on {}",
            env!("CARGO_PKG_NAME"),
            env!("CARGO_PKG_VERSION"),
            github.host().name()
        );
        versions.extend(enterprise_version.map(|its| format!(" (Enterprise Server {its})")));
        let troubles = so_far.iter().filter(|check| check.status != Health::Ok);
        Self {
            github,
            repo,
            versions,
            known_troubles: troubles.map(|check| check.name).collect(),
            passed: 0,
            failures: Vec::new(),
            untried: Vec::new(),
        }
    }

    pub async fn query<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
        purpose: Purpose,
        section: Section<T>,
    ) -> Option<T> {
        self.read(name, purpose, self.github.ask(section)).await
    }

    /// The answer, if the read worked.
    pub async fn read<T>(
        &mut self,
        name: &'static str,
        purpose: Purpose,
        read: impl Future<Output = Result<T, GitHubError>>,
    ) -> Option<T> {
        if !self.github.has_patience() {
            self.skip("the remaining reads, since the failures took too long");
            return None;
        }
        match read.await {
            Ok(answer) => {
                self.passed += 1;
                return Some(answer);
            }
            Err(GitHubError::Expired) => self.skip(&format!("{name}, since it has expired")),
            Err(GitHubError::RateLimited { .. }) => {
                self.skip("the reads that the rate limit refused")
            }
            Err(error) => self.fail(name, purpose, &error),
        }
        None
    }

    /// Notes reads that there was nothing to try on, and why.
    pub fn skip(&mut self, what: &str) {
        if !self.untried.iter().any(|noted| noted == what) {
            self.untried.push(what.to_owned());
        }
    }

    pub fn fail(&mut self, name: &'static str, purpose: Purpose, error: &GitHubError) {
        let permissions = purpose.permissions;
        let missing = permissions
            .iter()
            .find(|its| self.known_troubles.contains(its));
        let is_refused = matches!(error, GitHubError::Forbidden(_) | GitHubError::NotFound);
        if is_refused && let Some(permission) = missing {
            return self.skip(&format!("the reads that need `{permission}`"));
        }
        let why = redact(&error.to_string()).to_string();
        let advice = if is_refused {
            format!(
                "Check that the token has `{}`.",
                permissions.join("` and `")
            )
        } else {
            error.advice().to_owned()
        };
        let fix = format!(
            "{advice} If it still fails, put this in a bug report: {}, reading {name}: {why}",
            self.versions
        );
        let cost = purpose.cost.unwrap_or("there is no verdict");
        let failure = Diagnosis::failed(name, format!("{why}. Without it, {cost}"), fix);
        self.failures.push(match purpose.cost {
            Some(_) => failure.into_warning(),
            None => failure,
        });
    }

    pub fn finish(self) -> Vec<Diagnosis> {
        let mut detail = format!("{} worked", count(self.passed, "read"));
        for what in &self.untried {
            detail.push_str(&format!(". Not tried: {what}"));
        }
        let mut diagnoses = vec![Diagnosis::ok("reads", detail)];
        diagnoses.extend(self.failures);
        diagnoses
    }
}
