//! The lines that give one test's outcome: those of `-v`, and those of the short summary.

use crate::text::regex;

/// How many places are tried for the end of an id whose parameters hold " - ".
const MAX_SPLITS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Status {
    Failed,
    /// In collection, setup or teardown.
    Error,
    Rerun,
    NotFailed,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Outcome<'a> {
    pub index: usize,
    pub status: Status,
    /// The node id, which in the summary may be followed by " - " and the error.
    pub text: &'a str,
    /// A subtest's message and parameters.
    pub subtest: &'a str,
}

impl<'a> Outcome<'a> {
    /// The ways to read the text as a node id and an error, likeliest first.
    pub fn readings(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let text = self.text;
        let splits = text
            .match_indices(" - ")
            .take(MAX_SPLITS)
            .map(move |(at, _)| (&text[..at], &text[at + 3..]));
        splits
            .filter(|(id, _)| !id.contains('[') || id.ends_with(']'))
            .chain([(text, "")])
    }
}

fn outcome<'a>(index: usize, word: &str, text: &'a str, subtest: &'a str) -> Outcome<'a> {
    let status = match word {
        "FAILED" | "FAIL" | "SUBFAIL" | "SUBFAILED" => Status::Failed,
        "ERROR" => Status::Error,
        "RERUN" => Status::Rerun,
        _ => Status::NotFailed,
    };
    Outcome {
        index,
        status,
        text,
        subtest,
    }
}

/// `FAILED tests/test_cart.py::test_total - assert 1 == 2`
pub(super) fn in_summary(index: usize, line: &str) -> Option<Outcome<'_>> {
    if line.contains("SUBFAIL") {
        let subtest =
            regex!(r"^(?:([\[(].*[\])]) SUBFAIL|SUBFAIL(?:ED)? ?([\[(].*?[\])])?) (\S+::.+)$");
        if let Some(found) = subtest.captures(line) {
            let description = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
            return Some(outcome(
                index,
                "FAILED",
                found.get(3)?.as_str(),
                description,
            ));
        }
    }
    let (word, text) = line.split_once(' ')?;
    if !matches!(word, "FAILED" | "FAIL" | "ERROR" | "RERUN" | "PASSED") {
        return None;
    }
    // Some projects add the duration.
    let text = text
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("s] "))
        .map_or(text, |(_, text)| text);
    // On CI the summary holds whole messages, whose lines may start with these words too.
    let id = text.split_once(" - ").map_or(text, |(id, _)| id);
    let is_id = match id.split_once("::") {
        Some((file, _)) => !file.starts_with(' ') && !file.contains(": "),
        None => !id.is_empty() && !id.contains(' ') && (word == "ERROR" || id.contains('.')),
    };
    is_id.then(|| outcome(index, word, text, ""))
}

/// `tests/test_cart.py::test_total FAILED [ 50%]`, or from xdist
/// `[gw0] [ 50%] FAILED tests/test_cart.py::test_total`
pub(super) fn in_progress(index: usize, line: &str) -> Option<Outcome<'_>> {
    if !line.contains("::") {
        return None;
    }
    if line.starts_with("[gw") {
        let found =
            regex!(r"^\[gw\d+\] (?:\[[ \d%/]+\] )?([A-Z]+) (.+?)(?: <- \S+)?$").captures(line)?;
        return Some(outcome(index, &found[1], found.get(2)?.as_str(), ""));
    }
    let id = announced(line)?;
    let rest = line[id.len()..].trim_start();
    let rest = rest
        .strip_prefix("<- ")
        .and_then(|rest| rest.split_once(' '))
        .map_or(rest, |(_, rest)| rest);
    let word = rest.split(' ').next()?;
    matches!(
        word,
        "PASSED" | "FAILED" | "ERROR" | "RERUN" | "SKIPPED" | "XFAIL" | "XPASS"
    )
    .then(|| outcome(index, word, id, ""))
}

/// The node id at the start of a line.
pub(super) fn announced(line: &str) -> Option<&str> {
    let first = line.split(' ').next()?;
    let (file, name) = first.split_once("::")?;
    if !file.contains('.') || name.is_empty() {
        return None;
    }
    if !name.contains('[') {
        return Some(first);
    }
    let end = regex!(r"\](?: (?:PASSED|FAILED|ERROR|RERUN|SKIPPED|XFAIL|XPASS|<-|\+\+\+|Fatal)|$)")
        .find(line)?;
    line.get(..=end.start())
}
