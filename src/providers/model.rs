//! What all providers have in common, and what each must supply.

use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;

use super::ProviderError;
use super::request::Sink;
use super::transport::Transport;

pub(super) type Answer<'a, T> = BoxFuture<'a, Result<T, ProviderError>>;

/// The ids of one build at one provider.
pub(super) trait Source: Debug + Send + Sync {
    fn build<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Build>;

    /// Whether a record without a commit is of no use.
    fn names_its_commit(&self) -> bool {
        true
    }

    /// Whether a pull request may have been built unmerged, if its log names no merge.
    fn may_skip_the_merge(&self) -> bool {
        false
    }

    /// `None` if the provider has nothing that groups its checks.
    fn pipeline(&self, _check_name: &str, _is_one_job: bool) -> Option<String> {
        None
    }

    fn job_name(&self, check_name: &str, _is_one_job: bool) -> String {
        check_name.to_owned()
    }
}

/// Where one try of a job keeps its log and its test reports.
pub(super) trait Files: Send + Sync {
    fn log<'a>(
        &'a self,
        transport: &'a Transport,
        max_megabytes: u64,
        sink: &'a mut dyn Sink,
    ) -> Answer<'a, ()>;

    fn test_reports<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Vec<Vec<u8>>>;
}

/// It may hold signed addresses, which are not to be shown.
impl Debug for dyn Files {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Files")
    }
}

/// A check's address, reduced to validated ids.
#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub provider: &'static str,
    pub title: &'static str,
    /// Whether a pull request is merged with its base before it is tested.
    pub tests_a_merge: bool,
    pub retests_on_newest_base: bool,
    /// Equal for the addresses of one build, and unique across projects.
    pub build: String,
    /// A [`BuildJob::id`]. `None` for the check of a whole build of several jobs.
    pub job: Option<String>,
    pub(super) source: Arc<dyn Source>,
}

impl Address {
    /// The same on the base and on pull requests.
    pub fn pipeline(&self, check_name: &str) -> String {
        let pipeline = self.source.pipeline(check_name, self.job.is_some());
        pipeline.unwrap_or_else(|| self.title.to_owned())
    }

    pub fn may_skip_the_merge(&self) -> bool {
        self.source.may_skip_the_merge()
    }

    /// The check's name without what sets a pull request's apart from the base's.
    pub fn job_name(&self, check_name: &str) -> String {
        self.source.job_name(check_name, self.job.is_some())
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.build == other.build && self.job == other.job
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Build {
    /// Every commit that the record names as tested or as the head. Jenkins may name none.
    pub commits: Vec<String>,
    /// The commit of the base that the head was merged into.
    pub tested_base: Option<String>,
    /// Every try of every job.
    pub jobs: Vec<BuildJob>,
}

/// One try of a job.
#[derive(Clone, Debug)]
pub(crate) struct BuildJob {
    pub id: String,
    pub name: String,
    pub result: JobResult,
    pub finished_at: Option<Timestamp>,
    /// The id of the try that replaced it.
    pub retried_in: Option<String>,
    /// How many steps the record lists as failed, where it lists any. The log must show as many.
    pub failed_steps: usize,
    /// The parallel machines whose output is in the log. Empty for all of them.
    pub machines: BTreeSet<u64>,
    /// Why the record keeps the job from being cleared, whatever its log says.
    pub doubt: Option<&'static str>,
    /// A comment on the pull request that runs it again.
    pub rerun_comment: Option<&'static str>,
    /// The provider's own command, made of validated ids alone. Empty if there is none.
    pub rerun_command: Vec<String>,
    /// `None` for a job that never had a log.
    pub(super) files: Option<Arc<dyn Files>>,
}

impl BuildJob {
    pub(super) fn new(id: &str, name: &str, result: JobResult) -> Self {
        Self {
            id: id.to_owned(),
            name: name.to_owned(),
            result,
            finished_at: None,
            retried_in: None,
            failed_steps: 0,
            machines: BTreeSet::new(),
            doubt: None,
            rerun_comment: None,
            rerun_command: Vec::new(),
            files: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum JobResult {
    Passed,
    /// Also any result that is not known to us.
    Failed,
    /// The provider's own flag says that the machine was lost. Never an OOM kill or a timeout.
    Lost,
    TimedOut,
    Cancelled,
    Unfinished,
    /// It was skipped, or was allowed to fail.
    NoResult,
}
