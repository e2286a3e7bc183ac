//! The rows of the dashboard's lists.

use super::Text;
use crate::render::escape::WebUrl;
use crate::render::flakes::wording;
use crate::report::{BrokenTest, FlakyTest, Incident, RunResult};
use crate::text::{count, first_line, redact, shorten};

const ERROR_BYTES: usize = 300;

pub(super) enum Row<'a> {
    Test(TestRow<'a>),
    Broken {
        name: Link,
        file: Text,
        since: String,
    },
    Incident {
        job: Link,
        size: String,
    },
}

pub(super) struct TestRow<'a> {
    pub name: Text,
    pub place: Text,
    pub recent: &'a [RunResult],
    pub figures: String,
    pub error: Option<Text>,
    /// Each with its label.
    pub notes: Vec<(&'static str, Text)>,
    pub logs: Vec<WebUrl>,
    pub history: Text,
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
            place: Text::new(wording::place(test)),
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

    pub fn of_broken_test(test: &BrokenTest) -> Self {
        Self::Broken {
            name: Link {
                text: Text::new(&test.name),
                url: WebUrl::of(&test.url),
            },
            file: Text::new(test.file.as_deref().unwrap_or_default()),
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
