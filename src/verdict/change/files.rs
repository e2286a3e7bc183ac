//! The changed files, looked at once. Thousands of tests can fail beside thousands of changed files,
//! so no failure goes through them all.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::Site;
use super::near::{self, Clue};
use super::packages::{is_private_to, package_of};
use super::reach::Reach;
use crate::repository::file_kind::FileKind;
use crate::snapshot::Subject;
use crate::text::file_name;

pub(super) struct ChangedFile<'a> {
    pub path: &'a str,
    pub kind: FileKind,
    /// The folder of its package. It means nothing without the layout.
    pub package: String,
    /// Only that package's own code reads it.
    pub is_private: bool,
    lacks_a_patch: bool,
}

/// Wherever several files would do, each method gives the first of the subject's list.
pub(in crate::verdict) struct ChangedFiles<'a> {
    subject: &'a Subject,
    files: Vec<ChangedFile<'a>>,
    /// Here and below, a number is a position in `files`.
    by_name: HashMap<&'a str, Vec<usize>>,
    by_clue: HashMap<Clue, Vec<usize>>,
    first_not_documentation: Option<usize>,
    first_set_up_without_a_patch: Option<usize>,
    has_ci_or_settings: bool,
    /// The tests of one package all have the same reach.
    by_reach: RefCell<HashMap<Reach, Rc<Reached>>>,
}

/// The changed files within one reach.
#[derive(Default)]
pub(super) struct Reached {
    /// In order.
    all: Vec<usize>,
    first_source: Option<usize>,
    first_in_go: Option<usize>,
    first_code_without_a_patch: Option<usize>,
}

impl<'a> ChangedFile<'a> {
    fn of(subject: &Subject, path: &'a str) -> Self {
        let layout = subject.layout.as_ref();
        let package = layout.map(|its| package_of(its, path)).unwrap_or_default();
        Self {
            path,
            kind: FileKind::of(path),
            is_private: layout.is_some_and(|its| is_private_to(its, &package, path)),
            package,
            lacks_a_patch: subject.patches.missing.contains(path),
        }
    }

    fn is_ci_or_settings(&self) -> bool {
        matches!(self.kind, FileKind::Ci | FileKind::Settings)
    }
}

impl<'a> ChangedFiles<'a> {
    pub fn of(subject: &'a Subject) -> Self {
        let paths = subject.files.paths.iter();
        let files: Vec<_> = paths.map(|path| ChangedFile::of(subject, path)).collect();
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        let mut by_clue: HashMap<_, Vec<_>> = HashMap::new();
        for (at, file) in files.iter().enumerate() {
            by_name.entry(file_name(file.path)).or_default().push(at);
            for clue in near::clues_of(file) {
                by_clue.entry(clue).or_default().push(at);
            }
        }
        let first = |is_wanted: fn(&ChangedFile) -> bool| files.iter().position(is_wanted);
        Self {
            subject,
            by_name,
            by_clue,
            first_not_documentation: first(|file| file.kind != FileKind::Documentation),
            first_set_up_without_a_patch: first(|its| its.is_ci_or_settings() && its.lacks_a_patch),
            has_ci_or_settings: first(|file| file.is_ci_or_settings()).is_some(),
            by_reach: RefCell::default(),
            files,
        }
    }

    pub fn has_ci_or_settings(&self) -> bool {
        self.has_ci_or_settings
    }

    /// A file that the failure names, and a mere namesake of one only if there is no other.
    pub(super) fn named_by(&self, site: &Site) -> Option<&'a str> {
        let names = site.files.iter().map(|file| file_name(file));
        let namesakes = names.filter_map(|name| self.by_name.get(name)).flatten();
        let named = namesakes.filter(|&&at| site.names(self.path(at)));
        let best = named.min_by_key(|&&at| (site.may_be_a_namesake_of(self.path(at)), at));
        best.map(|&at| self.path(at))
    }

    pub(super) fn within(&self, reach: Reach) -> Rc<Reached> {
        let mut by_reach = self.by_reach.borrow_mut();
        let reached = by_reach.entry(reach).or_insert_with_key(|reach| {
            let all = reach.positions_in(&self.files, self.subject.layout.as_ref());
            let first = |is_wanted: fn(&ChangedFile) -> bool| {
                all.iter().copied().find(|&at| is_wanted(&self.files[at]))
            };
            Rc::new(Reached {
                first_source: first(|file| file.kind == FileKind::Source),
                first_in_go: first(|file| file.path.ends_with(".go")),
                first_code_without_a_patch: first(|file| {
                    file.lacks_a_patch && matches!(file.kind, FileKind::Test | FileKind::Source)
                }),
                all,
            })
        });
        Rc::clone(reached)
    }

    pub(super) fn near(&self, site: &Site, reached: &Reached) -> Option<&'a str> {
        let candidates = self.by_clue.get(&near::clue_of(site)?)?.iter();
        candidates
            .filter(|at| reached.all.binary_search(at).is_ok())
            .map(|&at| self.path(at))
            .find(|path| near::is_near(site, path))
    }

    pub(super) fn in_go(&self, reached: &Reached) -> Option<&'a str> {
        reached.first_in_go.map(|at| self.path(at))
    }

    /// Source is the likelier cause, and so the more useful to name.
    pub(super) fn likeliest_cause(&self, reached: &Reached) -> Option<&'a str> {
        let at = reached.first_source.or(reached.all.first().copied());
        at.map(|at| self.path(at))
    }

    /// A file whose changed lines could matter, and were not searched for `term`.
    pub(super) fn unseen_for(&self, term: &str, reached: &Reached) -> Option<&'a str> {
        if !self.subject.patches.terms.contains_key(term) {
            return self.first_not_documentation.map(|at| self.path(at));
        }
        let firsts = [
            self.first_set_up_without_a_patch,
            reached.first_code_without_a_patch,
        ];
        firsts.into_iter().flatten().min().map(|at| self.path(at))
    }

    fn path(&self, at: usize) -> &'a str {
        self.files[at].path
    }
}
