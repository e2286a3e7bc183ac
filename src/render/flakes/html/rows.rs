//! The rows of the dashboard's lists.

use super::Text;
use crate::render::escape::WebUrl;
use crate::render::flakes::{cost, wording};
use crate::report::{BrokenTest, FlakyJob, FlakyTest, Incident, RunResult};
use crate::text::{count, first_line, redact, shorten};

const ERROR_BYTES: usize = 300;

pub(super) enum Row<'a> {
    Test(TestRow<'a>),
    Broken {
        name: Link,
        file: Link,
        owners: Option<Owners>,
        since: String,
    },
    Job {
        name: Link,
        keys: SortKeys,
        figures: String,
        symptoms: Option<Text>,
    },
    Incident {
        job: Link,
        size: String,
    },
}

pub(super) struct TestRow<'a> {
    pub name: Text,
    pub place: Link,
    pub owners: Option<Owners>,
    pub keys: SortKeys,
    pub recent: &'a [RunResult],
    pub figures: String,
    pub error: Option<Text>,
    /// Each with its label.
    pub notes: Vec<(&'static str, Text)>,
    pub logs: Vec<WebUrl>,
    pub history: Text,
}

pub(super) struct Owners {
    pub shown: Text,
    /// With spaces between them, for the script's filter.
    pub keys: Text,
}

/// What the script sorts by, largest first.
pub(super) struct SortKeys {
    pub minutes: u64,
    pub flips: usize,
    /// In seconds since 1970, and 0 where it is not known.
    pub last_failed: i64,
}

/// Plain text where there is no address.
pub(super) struct Link {
    pub text: Text,
    pub url: Option<WebUrl>,
}

impl<'a> Row<'a> {
    pub fn of_test(test: &'a FlakyTest) -> Self {
        // Credentials are masked first, since one that is cut short would not be recognised.
        let error = shorten(first_line(&redact(&test.error)), ERROR_BYTES);
        Self::Test(TestRow {
            name: Text::new(&test.name),
            place: Link {
                text: Text::new(wording::place(test)),
                url: WebUrl::of(&test.source_url),
            },
            owners: Owners::of(test),
            keys: SortKeys {
                minutes: test.minutes_lost,
                flips: test.flips,
                last_failed: test.last_seen.map_or(0, |time| time.as_second()),
            },
            recent: &test.recent,
            figures: wording::figures(test),
            error: (!error.is_empty()).then(|| Text::new(&error)),
            notes: wording::notes(test)
                .into_iter()
                .map(|(label, text)| (label, Text::new(&text)))
                .collect(),
            logs: wording::links(test).collect(),
            history: Text::new(&wording::history(test)),
        })
    }

    pub fn of_job(job: &FlakyJob) -> Self {
        Self::Job {
            name: Link {
                text: Text::new(&job.name),
                url: WebUrl::of(&job.url),
            },
            keys: SortKeys {
                minutes: job.minutes_lost,
                flips: job.flips,
                last_failed: 0,
            },
            figures: cost::job_figures(job),
            symptoms: cost::symptoms(job).as_deref().map(Text::new),
        }
    }

    /// `record` is the same test among the report's tests, which alone have owners and a source.
    pub fn of_broken_test(test: &BrokenTest, record: Option<&FlakyTest>) -> Self {
        Self::Broken {
            name: Link {
                text: Text::new(&test.name),
                url: WebUrl::of(&test.url),
            },
            file: Link {
                text: Text::new(test.file.as_deref().unwrap_or_default()),
                url: record.and_then(|test| WebUrl::of(&test.source_url)),
            },
            owners: record.and_then(Owners::of),
            since: wording::date(test.since),
        }
    }

    pub fn of_incident(incident: &Incident) -> Self {
        Self::Incident {
            job: Link {
                text: Text::new(wording::incident_job(incident)),
                url: WebUrl::of(&incident.url),
            },
            size: wording::incident_size(incident),
        }
    }
}

impl Owners {
    fn of(test: &FlakyTest) -> Option<Self> {
        Some(Self {
            shown: Text::new(&wording::owners(test)?),
            keys: Text::new(&test.owners.join(" ")),
        })
    }
}

impl TestRow<'_> {
    /// The strip of recent runs, for a screen reader.
    pub fn recent_in_words(&self) -> String {
        format!(
            "Last {}: {} passed, {} failed, {} flipped",
            count(self.recent.len(), "run"),
            self.times(RunResult::Pass),
            self.times(RunResult::Fail),
            self.times(RunResult::Flip),
        )
    }

    fn times(&self, wanted: RunResult) -> usize {
        self.recent
            .iter()
            .filter(|&&result| result == wanted)
            .count()
    }
}
