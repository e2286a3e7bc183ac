//! The shell commands that a next step suggests. A saved snapshot is untrusted, so the
//! repository's name is quoted unless it is plain.

use crate::report::{CheckVerdict, Classification};
use crate::snapshot::{PullNumber, RunId, Snapshot};
use crate::text::shell_word;

pub(super) struct Commands {
    repo: String,
    number: PullNumber,
}

impl Commands {
    pub fn new(snapshot: &Snapshot) -> Self {
        let repository = &snapshot.repository;
        let repo = match &repository.host {
            Some(host) => format!("{host}/{}", repository.name),
            None => repository.name.clone(),
        };
        Self {
            repo: shell_word(&repo),
            number: snapshot.subject.pull().number,
        }
    }

    pub fn gh_pr(&self, verb: &str) -> String {
        format!("gh pr {verb} {} --repo {}", self.number, self.repo)
    }

    pub fn rerun(&self, run: RunId) -> String {
        format!("gh run rerun {run} --failed --repo {}", self.repo)
    }

    pub fn wait(&self) -> String {
        let Self { repo, number } = self;
        format!("ci-flake-classifier {number} --repo {repo} --wait 20m")
    }

    /// Shows the job's log, or its run where the log says nothing. `None` for an external check.
    pub fn view(&self, entry: &CheckVerdict) -> Option<String> {
        let repo = &self.repo;
        if let Some(job) = entry.job_id
            && entry.classification != Classification::Unknown
        {
            return Some(format!(
                "gh run view --job {job} --log-failed --repo {repo}"
            ));
        }
        Some(format!("gh run view {} --repo {repo}", entry.run_id?))
    }
}
