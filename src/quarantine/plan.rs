//! The edits for a set of tests. One that is refused does not hold the others back.

use std::collections::BTreeSet;

use jiff::civil::Date;
use jiff::tz::Offset;

use super::languages::OUR_WORDS;
use super::list::{self, ListFile};
use super::namesakes::listed_name;
use super::{Refusal, Sources, marker, release};
use crate::report::{
    FlakeReport, FlakyTest, Publication, QuarantineDecision, QuarantineOutcome, QuarantineSummary,
};
use crate::repository::flaky_list;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Mode {
    /// Add the framework's skip marker, and list the test
    Skip,
    /// Only list the test, so that it keeps running
    List,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Quarantine(Mode),
    Release,
}

/// Which of the chosen tests that are listed, and still run, get a marker in skip mode.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Upgrade {
    /// On a pull request's branch, a person may have taken the marker out.
    None,
    /// Those whose line we wrote, which finishes a run that was stopped.
    OurLines,
    /// The tests were named.
    All,
}

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub action: Action,
    pub upgrade: Upgrade,
    pub today: Date,
    /// The tracking issue's number.
    pub tracker: Option<u64>,
    pub max_tests: usize,
    /// The ledger has read every red run.
    pub is_complete: bool,
}

impl Options {
    /// For any number of tests, on the day that the report ends.
    pub fn new(report: &FlakeReport, action: Action, tracker: Option<u64>) -> Self {
        Self {
            action,
            upgrade: Upgrade::None,
            today: Offset::UTC.to_datetime(report.to).date(),
            tracker,
            max_tests: usize::MAX,
            is_complete: report.coverage.complete,
        }
    }

    /// The reason that a skip marker and an entry of the list give.
    fn note(&self) -> String {
        let see = self
            .tracker
            .map_or(flaky_list::PATH.to_owned(), |number| format!("#{number}"));
        format!("{OUR_WORDS} {}, see {see}", self.today)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Edit {
    pub path: String,
    /// `None` for a new file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
    /// The file is a list that we created, and nothing is left in it.
    pub deletes: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Plan {
    pub decisions: Vec<QuarantineDecision>,
    /// The list comes last.
    pub edits: Vec<Edit>,
    /// The list with the new tests, none called skipped yet. It is written before any marker, so
    /// that an interruption never leaves a test skipped and unlisted.
    pub(super) interim_list: Option<Vec<u8>>,
}

impl Plan {
    /// `all` is every test of the ledger, and `sources` holds what
    /// [`files_to_read`](super::locate::files_to_read) asked for.
    pub fn new(
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        sources: &Sources,
        options: Options,
    ) -> Self {
        let old_list = sources.contents.get(flaky_list::PATH);
        let list = ListFile(old_list.cloned().unwrap_or_else(|| list::HEADER.into()));
        let mut draft = Draft {
            sources: sources.clone(),
            edited: BTreeSet::new(),
            list: list.clone(),
            interim_list: list.clone(),
        };
        let mut plan = Self::default();
        for test in chosen {
            let decision = match options.action {
                _ if plan.changed() >= options.max_tests && draft.is_due(test, options.action) => {
                    let why = format!("a run adds at most {} tests", options.max_tests);
                    QuarantineDecision::new(test, QuarantineOutcome::Postponed, Some(why))
                }
                Action::Release => draft.release(test, all),
                Action::Quarantine(mode) if draft.list.has(test) => {
                    draft.upgrade(test, mode, options)
                }
                Action::Quarantine(mode) => {
                    let listed_as = listed_name(test, all, &draft.sources);
                    draft.quarantine(test, &listed_as, mode, &options.note())
                }
            };
            plan.decisions.push(decision);
        }
        if draft.interim_list.0 != list.0 && !draft.edited.is_empty() {
            plan.interim_list = Some(draft.interim_list.0);
        }
        for path in draft.edited {
            plan.edits.push(Edit {
                before: sources.contents.get(&path).cloned(),
                after: draft.sources.contents.remove(&path).unwrap_or_default(),
                deletes: false,
                path,
            });
        }
        if draft.list.0 != list.0 {
            plan.edits.push(Edit {
                path: flaky_list::PATH.to_owned(),
                before: old_list.cloned(),
                deletes: draft.list.0 == list::HEADER.as_bytes(),
                after: draft.list.0,
            });
        }
        plan
    }

    /// How many tests it quarantines or releases.
    pub fn changed(&self) -> usize {
        self.decisions
            .iter()
            .filter(|decision| decision.is_new())
            .count()
    }

    /// `applied` says that the edits were made in the working tree.
    pub fn into_summary(
        self,
        options: Options,
        applied: bool,
        pull_request: Option<Publication>,
    ) -> QuarantineSummary {
        QuarantineSummary {
            diff: self.edits.iter().map(Edit::diff).collect(),
            applied: applied && !self.edits.is_empty(),
            tests: self.decisions,
            pull_request,
            release: options.action == Action::Release,
            complete: options.is_complete,
            warning: (!options.is_complete).then_some(QuarantineSummary::INCOMPLETE),
        }
    }
}

/// The files as the tests so far have left them.
struct Draft {
    sources: Sources,
    edited: BTreeSet<String>,
    list: ListFile,
    interim_list: ListFile,
}

impl Draft {
    fn is_due(&self, test: &FlakyTest, action: Action) -> bool {
        self.list.has(test) == (action == Action::Release)
    }

    fn keep(&mut self, (path, contents): marker::Edited) -> String {
        self.sources.contents.insert(path.clone(), contents);
        self.edited.insert(path.clone());
        path
    }

    /// For a test that has its line already.
    fn upgrade(&mut self, test: &FlakyTest, mode: Mode, options: Options) -> QuarantineDecision {
        use QuarantineOutcome::{AlreadyQuarantined, Skipped};
        let unchanged = |why| QuarantineDecision::new(test, AlreadyQuarantined, why);
        if self.list.says_skipped(test) || !self.list.can_be_edited() {
            return unchanged(None);
        }
        if let Some(path) = marker::find(test, &self.sources) {
            self.list.call_skipped(test);
            let why = "it had its marker already, and the list did not say so".to_owned();
            return QuarantineDecision::new(test, Skipped, Some(why)).in_file(path);
        }
        let is_wanted = match options.upgrade {
            Upgrade::None => false,
            Upgrade::OurLines => self.list.has_our_line(test),
            Upgrade::All => true,
        };
        if mode == Mode::List || !is_wanted {
            return unchanged(None);
        }
        match marker::add(test, &options.note(), &self.sources) {
            Ok(edited) => {
                self.list.call_skipped(test);
                QuarantineDecision::new(test, Skipped, None).in_file(self.keep(edited))
            }
            Err(refusal @ Refusal::AlreadySkipped) => unchanged(Some(refusal.to_string())),
            Err(refusal) => unchanged(Some(format!("it keeps running, since {refusal}"))),
        }
    }

    fn quarantine(
        &mut self,
        test: &FlakyTest,
        listed_as: &str,
        mode: Mode,
        note: &str,
    ) -> QuarantineDecision {
        use QuarantineOutcome::{Listed, Refused, Skipped};
        if !self.list.can_take(listed_as) {
            let why = format!(
                "its name cannot be written as a line of {}",
                flaky_list::PATH
            );
            return QuarantineDecision::new(test, Refused, Some(why));
        }
        let decision = match (marker::find(test, &self.sources), mode) {
            (Some(path), _) => {
                let why = "it had its marker already, and lacked its line in the list".to_owned();
                QuarantineDecision::new(test, Skipped, Some(why)).in_file(path)
            }
            (None, Mode::List) => QuarantineDecision::new(test, Listed, None),
            (None, Mode::Skip) => match marker::add(test, note, &self.sources) {
                Ok(edited) => {
                    QuarantineDecision::new(test, Skipped, None).in_file(self.keep(edited))
                }
                Err(refusal @ Refusal::AlreadySkipped) => {
                    return QuarantineDecision::new(test, Refused, Some(refusal.to_string()));
                }
                Err(refusal) => {
                    let why = format!("it keeps running, since {refusal}");
                    QuarantineDecision::new(test, Listed, Some(why))
                }
            },
        };
        let line = format!("{listed_as}\t{note}");
        self.interim_list.append(&line);
        if decision.outcome == Skipped {
            self.list.append(&format!("{line} {}", flaky_list::SKIPPED));
        } else {
            self.list.append(&line);
        }
        decision
    }

    fn release(&mut self, test: &FlakyTest, all: &[FlakyTest]) -> QuarantineDecision {
        use QuarantineOutcome::{NotQuarantined, Refused, Released};
        if self.list.has(test) && !self.list.can_be_edited() {
            let why = format!("{} is in UTF-16. Save it as UTF-8", flaky_list::PATH);
            return QuarantineDecision::new(test, Refused, Some(why));
        }
        let decision = match release::edit(test, all, &self.list, &self.sources) {
            Ok(Some(edited)) => {
                QuarantineDecision::new(test, Released, None).in_file(self.keep(edited))
            }
            _ if !self.list.has(test) => {
                return QuarantineDecision::new(test, NotQuarantined, None);
            }
            Ok(None) if !self.list.says_skipped(test) => {
                QuarantineDecision::new(test, Released, None)
            }
            Ok(None) => {
                let why = "no marker of this tool was found for it, so check that it runs";
                QuarantineDecision::new(test, Released, Some(why.to_owned()))
            }
            // Its line stays for as long as its marker may.
            Err(refusal) => {
                return QuarantineDecision::new(test, Refused, Some(refusal.to_string()));
            }
        };
        self.list.remove(test);
        decision
    }
}

impl Edit {
    fn diff(&self) -> String {
        // Not `decode`: a diff applies only if its first line keeps the file's byte-order mark.
        let old = String::from_utf8_lossy(self.before.as_deref().unwrap_or_default());
        let from = match self.before {
            Some(_) => format!("a/{}", self.path),
            None => "/dev/null".to_owned(),
        };
        let (new, to) = if self.deletes {
            ("".into(), "/dev/null".to_owned())
        } else {
            (
                String::from_utf8_lossy(&self.after),
                format!("b/{}", self.path),
            )
        };
        similar::TextDiff::from_lines(old.as_ref(), new.as_ref())
            .unified_diff()
            .header(&from, &to)
            .to_string()
    }
}
