//! Finds the reports in what a command printed, as after `npm test > junit.xml`: the package
//! manager's banner comes first, and its complaint about the exit code last.

use std::borrow::Cow;
use std::ops::Range;

use super::other_reports::JsonFormat;
use crate::text::{decode, regex};

#[derive(Clone, Copy)]
pub(super) enum Format {
    Xml,
    Json(JsonFormat),
}

/// Whether a report starts a line in these first bytes of a file.
pub(super) fn holds_a_report(start: &[u8]) -> bool {
    let text = decode(start);
    xml_root(&text).is_some() || JsonFormat::find(&text).is_some()
}

/// Where the XML declaration is, if a line starts with one. It may name an encoding.
pub(super) fn declaration(start: &[u8]) -> &[u8] {
    memchr::memmem::find(start, b"\n<?xml").map_or(&[], |at| &start[at..])
}

/// `text` without Yarn's greeting, which would pass for the error of a command that says no more.
pub(super) fn without_greeting(text: &str) -> Cow<'_, str> {
    regex!(r"(?m)^yarn (?:run|workspaces?) v[\d.]+\r?$").replace_all(text, "")
}

/// The reports in `text`, in order.
pub(super) fn reports_in(text: &str) -> Vec<(Format, Range<usize>)> {
    let (mut reports, mut done) = (Vec::new(), 0);
    loop {
        let xml = next_xml(&text[done..]).map(|span| done + span.start..done + span.end);
        let before_the_xml = &text[..xml.as_ref().map_or(text.len(), |span| span.start)];
        while let Some((format, span)) = next_json(&before_the_xml[done..]) {
            reports.push((Format::Json(format), done + span.start..done + span.end));
            done += span.end;
        }
        let Some(xml) = xml else { return reports };
        done = xml.end;
        reports.push((Format::Xml, xml));
    }
}

/// Where the first XML report starts, and its root's opening such as `<testsuites`.
fn xml_root(text: &str) -> Option<(usize, Range<usize>)> {
    if !text.starts_with('<') && !text.contains("\n<") {
        return None;
    }
    // Each part ends with its line, or a file of open tags would be searched to its end for each.
    let start = regex!(concat!(
        r"(?m)^(?:<\?xml[^>\n]*>\s*(?:<!--[^>\n]*>\s*)?)?",
        r"(<(?:testsuites?|TestRun|test-run|test-results|assemblies))[\s>]",
    ));
    let found = start.captures(text)?;
    Some((found.get(0)?.start(), found.get(1)?.range()))
}

/// A report ends where its root is last closed, before the next report with that root.
fn next_xml(text: &str) -> Option<Range<usize>> {
    let (start, root) = xml_root(text)?;
    let opening = &text[root.clone()];
    let mut limit = root.end;
    while let Some((next, its_root)) = xml_root(&text[limit..]) {
        if &text[limit..][its_root.clone()] == opening {
            return Some(start..end_of(opening, &text[..limit + next]));
        }
        limit += its_root.end;
    }
    Some(start..end_of(opening, text))
}

/// A report that is never closed takes all of `text`.
fn end_of(opening: &str, text: &str) -> usize {
    let closing = format!("{}>", opening.replace('<', "</"));
    let after_the_opening = text.rfind(opening).unwrap_or(0);
    let found = text.rfind(&closing).filter(|at| *at > after_the_opening);
    found.map_or(text.len(), |at| at + closing.len())
}

/// A report that is no valid JSON takes the rest of `text`.
fn next_json(text: &str) -> Option<(JsonFormat, Range<usize>)> {
    let (format, start) = JsonFormat::find(text)?;
    let json = serde_json::Deserializer::from_str(&text[start..]);
    let mut documents = json.into_iter::<serde::de::IgnoredAny>();
    let end = match documents.next() {
        Some(Ok(_)) => start + documents.byte_offset(),
        _ => text.len(),
    };
    Some((format, start..end))
}
