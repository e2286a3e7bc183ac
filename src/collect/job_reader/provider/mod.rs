//! Follows a check's address to another CI system, and reads the jobs that it stands for.

mod stands_for;

use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::JobReader;
use crate::extract::{Findings, MAX_LOG_MB, STOPPED, Scanner, read_test_reports};
use crate::providers::{Address, Build, BuildJob, JobResult, ProviderError};
use crate::report::Gap;
use crate::snapshot::{HowToRerun, Job, JobsRead, Log, Outcome, Outside, Sha, Stop};
use stands_for::{StandsFor, lasting_name};

/// When a failed job's test reports are read beside its log.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::collect) enum Reports {
    Always,
    IfTheLogIsVague,
}

/// All that the provider says of one try of a check.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::collect) struct Reading {
    log: Log,
    /// Where the provider knows more than GitHub was told.
    outcome: Option<Outcome>,
    stop: Option<Stop>,
    tested_base: Option<Sha>,
    rerun: HowToRerun,
    jobs_read: JobsRead,
    has_more_to_come: bool,
    /// What was not seen, and does not keep the log from being judged.
    gap: Option<Gap>,
    /// Asking again may give more.
    may_change: bool,
}

/// What one job of a build shows, and the gap that a missing token leaves in it.
type JobReading = (Findings, Option<Gap>);

/// One job's log, and whether it holds the commit's SHA.
struct LogReader {
    scanner: Scanner,
    /// `None` once it has been seen, or where the build's record has named it.
    unseen_commit: Option<String>,
    tail: Vec<u8>,
}

const ANOTHER_COMMIT: &str = "its address leads to a build that does not name this commit";

impl Reading {
    pub fn gap(&self) -> Option<&Gap> {
        self.gap.as_ref()
    }

    pub fn give_to(self, job: &mut Job) {
        job.log = self.log;
        job.outcome = self.outcome.unwrap_or(job.outcome);
        if let Some(outside) = &mut job.outside {
            outside.stop = self.stop;
            outside.rerun = self.rerun;
            outside.jobs_read = self.jobs_read;
            outside.has_more_to_come = self.has_more_to_come;
            outside.tested_base = self.tested_base.or(outside.tested_base.take());
        }
    }

    fn unreadable(why: impl ToString) -> Self {
        Self {
            log: Log::Unreadable(why.to_string()),
            may_change: true,
            ..Self::default()
        }
    }
}

impl LogReader {
    fn feed(&mut self, bytes: &[u8]) {
        self.scanner.feed(bytes);
        let Some(commit) = &self.unseen_commit else {
            return;
        };
        self.tail.extend_from_slice(bytes);
        let is_here = memchr::memmem::find(&self.tail, commit.as_bytes()).is_some();
        self.tail
            .drain(..self.tail.len().saturating_sub(commit.len()));
        self.unseen_commit.take_if(|_| is_here);
    }
}

impl JobReader {
    /// The error says why the address could not be followed.
    pub async fn follow(self, job: Job, reports: Reports) -> Result<Reading, String> {
        let address = job
            .url
            .as_ref()
            .and_then(|url| self.providers.recognise(url));
        let (Some(address), Some(outside)) = (address, &job.outside) else {
            return Err("its address is not followed".to_owned());
        };
        // A whole build keeps its address through retries, so the time is a part of the key. So are
        // the tokens that are set, since one shows more.
        let facts = (
            &job.url,
            job.completed_at,
            job.outcome,
            &outside.commit,
            &outside.jobs_with_checks,
            reports,
            self.providers.setup().tokens,
        );
        let key = self.cache_key(&format!("{facts:?}"), 0);
        let cache = self.github.cache();
        if let Some(reading) = cache.get(&key) {
            return Ok(reading);
        }
        let read = async {
            let reading = self.read_check(&address, &job, outside, reports).await;
            if let Some(reading) = reading.as_ref().ok().filter(|its| !its.may_change) {
                cache.put(&key, reading);
            }
            Ok(reading)
        };
        let shared = self.github.once(&key, Box::pin(read)).await;
        shared.map_err(|error| error.to_string())?
    }

    async fn read_check(
        &self,
        address: &Address,
        check: &Job,
        outside: &Outside,
        reports: Reports,
    ) -> Result<Reading, String> {
        let build = match self.providers.build(address).await {
            Ok(build) => build,
            Err(error) => return unread(&error),
        };
        if !build.commits.is_empty() && !build.commits.contains(&outside.commit.0) {
            return Err(ANOTHER_COMMIT.to_owned());
        }
        let its = match StandsFor::of(address, &build, check, &outside.jobs_with_checks) {
            Ok(its) => its,
            Err(why) => return Ok(Reading::unreadable(why)),
        };
        let logs = its.jobs.iter();
        let logs = logs.map(|job| self.read_job(address, &build, job, &outside.commit, reports));
        let (mut all, mut jobs_read, mut gap) = (Vec::new(), JobsRead::new(), None);
        let mut may_change = its.unseen.is_some() || its.is_running;
        for (job, log) in its.jobs.iter().zip(join_all(logs).await) {
            let was_stopped = matches!(job.result, JobResult::Lost | JobResult::Cancelled);
            match log {
                // A job that was stopped counts for what it had got wrong by then.
                Ok((findings, _)) if was_stopped && !has_a_failure_of_its_own(&findings) => {}
                Ok((findings, its_gap)) => {
                    may_change |= findings.unaccounted.is_some();
                    all.push(findings);
                    jobs_read.insert(lasting_name(&build, job), job.machines.clone());
                    gap = gap.or(its_gap);
                }
                Err(ProviderError::Gone) if was_stopped => {}
                Err(ProviderError::Gone) if let Some(why) = job.doubt => {
                    return Ok(Reading::unreadable(why));
                }
                Err(error) => return unread(&error),
            }
        }
        Ok(Reading {
            outcome: its.outcome(),
            stop: its.stop(),
            tested_base: build.tested_base.clone().map(Sha),
            rerun: its.how_to_rerun(),
            jobs_read,
            has_more_to_come: its.is_running || its.has_failed_again,
            gap,
            log: its.log(all),
            may_change,
        })
    }

    async fn read_job(
        &self,
        address: &Address,
        build: &Build,
        job: &BuildJob,
        commit: &Sha,
        reports: Reports,
    ) -> Result<JobReading, ProviderError> {
        let new_reader = || LogReader {
            scanner: Scanner::new(&self.patterns),
            unseen_commit: build.commits.is_empty().then(|| commit.0.clone()),
            tail: Vec::new(),
        };
        let read = self
            .providers
            .read_log(address, job, MAX_LOG_MB, new_reader, LogReader::feed);
        let reader = read.await?;
        if reader.unseen_commit.is_some() {
            return Err(ProviderError::Failed(ANOTHER_COMMIT.to_owned()));
        }
        let log = reader.scanner.finish_job();
        let shown_steps = log.count_failed_steps();
        let (mut findings, mut gap) = (log.findings(&[]), None);
        let may_have_reports = matches!(job.result, JobResult::Failed | JobResult::Lost);
        if may_have_reports && (reports == Reports::Always || findings.is_vague()) {
            gap = self.add_reports(address, job, &mut findings).await;
        }
        if job.result == JobResult::Failed
            && let Some(doubt) = what_the_log_lacks(job, &findings, shown_steps)
        {
            findings.unaccounted = Some(doubt);
        }
        Ok((findings, gap))
    }

    async fn add_reports(
        &self,
        address: &Address,
        job: &BuildJob,
        findings: &mut Findings,
    ) -> Option<Gap> {
        let unread = |why| format!("its test reports could not be read ({why})");
        match self.providers.test_reports(address, job).await {
            Ok(files) => findings.add_test_reports(files.iter().map(|file| {
                let mut report = read_test_reports(file.as_slice(), &self.patterns).findings;
                report.unaccounted = report.unaccounted.map(unread);
                report
            })),
            Err(error @ ProviderError::NeedsAToken(_)) => {
                let what = format!("the test reports on {}", address.title);
                return Some(Gap::new(what, error.to_string()));
            }
            Err(error) => findings.unaccounted = Some(unread(error.to_string())),
        }
        None
    }
}

/// What the record of a failed job says, and its log does not. Beside a flake it would go unnoticed.
fn what_the_log_lacks(job: &BuildJob, findings: &Findings, shown_steps: usize) -> Option<String> {
    if let Some(doubt) = job.doubt {
        Some(doubt.to_owned())
    } else if !findings.shows_a_failure() {
        Some("a job failed, and its log shows no error".to_owned())
    } else if job.failed_steps > shown_steps.max(1) {
        let failed = job.failed_steps;
        Some(format!(
            "{failed} steps failed, and the log shows only {shown_steps}"
        ))
    } else {
        None
    }
}

/// What is gone or too large has been looked for. Anything else has not.
fn unread(error: &ProviderError) -> Result<Reading, String> {
    match error {
        ProviderError::Gone | ProviderError::TooLarge(_) => Ok(Reading::unreadable(error)),
        ProviderError::Refused(_) | ProviderError::NeedsAToken(_) | ProviderError::Failed(_) => {
            Err(error.to_string())
        }
    }
}

fn has_a_failure_of_its_own(findings: &Findings) -> bool {
    !findings.tests.is_empty()
        || findings
            .unaccounted
            .as_ref()
            .is_some_and(|why| why != STOPPED)
        || findings
            .problems
            .iter()
            .any(|its| its.fingerprint.is_some())
}
