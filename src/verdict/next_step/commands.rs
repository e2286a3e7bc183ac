//! The shell commands that a next step suggests. A saved snapshot is untrusted, so the
//! repository's name is quoted unless it is plain.

use crate::report::{CheckVerdict, Classification};
use crate::snapshot::{PullNumber, RunId, Snapshot};
use crate::text::shell_word;

pub(super) const SAVED_LOG: &str = "ci.log";

pub(super) struct Commands {
    /// As `--repo` takes it.
    repo: String,
    name: String,
    host: Option<String>,
    number: Option<PullNumber>,
    /// The arguments that name the subject.
    subject: String,
}

impl Commands {
    pub fn new(snapshot: &Snapshot) -> Self {
        let (repository, subject) = (&snapshot.repository, &snapshot.subject);
        let repo = match &repository.host {
            Some(host) => format!("{host}/{}", repository.name),
            None => repository.name.clone(),
        };
        Self {
            repo: shell_word(&repo),
            name: repository.name.clone(),
            host: repository.host.clone(),
            number: subject.pull().map(|pull| pull.number),
            subject: match subject.pull() {
                Some(pull) => pull.number.to_string(),
                None if subject.is_a_branch() => {
                    shell_word(&format!("--branch={}", subject.base_branch))
                }
                None => format!("--commit {}", shell_word(&subject.head.0)),
            },
        }
    }

    /// `None` without a pull request.
    pub fn gh_pr(&self, verb: &str) -> Option<String> {
        Some(format!(
            "gh pr {verb} {} --repo {}",
            self.number?, self.repo
        ))
    }

    pub fn list_checks(&self) -> String {
        let Self { repo, subject, .. } = self;
        self.gh_pr("checks")
            .unwrap_or_else(|| format!("gh run list {subject} --repo {repo}"))
    }

    pub fn rerun(&self, run: RunId) -> String {
        format!("gh run rerun {run} --failed --repo {}", self.repo)
    }

    pub fn wait(&self) -> String {
        let Self { repo, subject, .. } = self;
        format!("ci-flake-classifier {subject} --repo {repo} --wait 20m")
    }

    pub fn supply_a_log(&self, check: &str) -> String {
        let Self { repo, subject, .. } = self;
        let log = shell_word(&format!("--log={check}={SAVED_LOG}"));
        format!("ci-flake-classifier {subject} --repo {repo} {log}")
    }

    fn api(&self, path: &str) -> String {
        let address = shell_word(&format!("repos/{}/{path}", self.name));
        match &self.host {
            Some(host) => format!("gh api {address} --hostname {}", shell_word(host)),
            None => format!("gh api {address}"),
        }
    }

    /// Shows the job's log, or its run where the log says nothing. `None` for an external check.
    pub fn view(&self, entry: &CheckVerdict, has_ended: bool) -> Option<String> {
        let repo = &self.repo;
        if let Some(job) = entry.job_id
            && entry.classification != Classification::Unknown
        {
            // `gh run view` prints no log until the whole run has ended.
            return Some(if has_ended {
                format!("gh run view --job {job} --log-failed --repo {repo}")
            } else {
                self.api(&format!("actions/jobs/{job}/logs"))
            });
        }
        Some(format!("gh run view {} --repo {repo}", entry.run_id?))
    }
}
