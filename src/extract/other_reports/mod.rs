//! Test reports in formats other than JUnit's, a file for each. All add to the same [`Results`] as a
//! JUnit report does.
//!
//! `elements` walks the XML formats, which are .NET's, and `dotnet` reads their errors. `errors`
//! reads those of the JSON formats. Whatever is not understood is a gap, and never a pass.

mod ctrf;
mod dotnet;
mod elements;
mod errors;
mod jest_json;
mod nunit;
#[cfg(test)]
mod tests;
mod trx;
mod xunit_net;

use std::io::BufRead;

use serde::de::IgnoredAny;

use super::junit::xml::{Node, Nodes};
use super::junit::{Results, quoted};
use crate::text::{decode, regex};
pub(super) use dotnet::DOTNET;

/// How far a root that JUnit's suites may be wrapped in is searched for one.
const TAGS_SEARCHED: usize = 20;

#[derive(Clone, Copy)]
pub(super) enum XmlFormat {
    Trx,
    Nunit,
    XunitNet,
}

impl XmlFormat {
    /// The format of the XML that starts with these bytes. `None` for JUnit's, or no report at all.
    pub fn of(start: &[u8]) -> Option<Self> {
        let text = decode(start);
        let mut nodes = Nodes::new(text.as_bytes());
        let nodes = std::iter::from_fn(|| nodes.next(None).ok().flatten());
        let mut tags = nodes.take(TAGS_SEARCHED).filter_map(|node| match node {
            Node::Start { tag, .. } => Some(tag),
            _ => None,
        });
        let root = tags.next()?;
        let format = match root.name() {
            "TestRun" => Self::Trx,
            "test-run" | "test-results" | "test-suite" => Self::Nunit,
            "assemblies" => Self::XunitNet,
            // Maven's descriptors have this root too.
            "assembly" if root.has("total") => Self::XunitNet,
            _ => return None,
        };
        let is_junit =
            tags.any(|tag| matches!(tag.name(), "testsuites" | "testsuite" | "testcase"));
        (!is_junit).then_some(format)
    }

    pub fn read(self, xml: impl BufRead, results: &mut Results) {
        match self {
            Self::Trx => trx::read(xml, results),
            Self::Nunit => nunit::read(xml, results),
            Self::XunitNet => xunit_net::read(xml, results),
        }
        results.end_document();
    }
}

#[derive(Clone, Copy)]
pub(super) enum JsonFormat {
    Ctrf,
    Jest,
}

impl JsonFormat {
    /// The first report in `text`, and where it starts. Only its beginning has to be there.
    pub fn find(text: &str) -> Option<(Self, usize)> {
        if !text.trim_start().starts_with('{') && !text.contains("\n{") {
            return None;
        }
        let key = regex!(concat!(
            r#""(?:num(?:Total|Failed)Test(?:Suite)?s"\s*:|assertionResults"\s*:|reportFormat"\s*:\s*"CTRF""#,
            r#"|results"\s*:\s*\{\s*"(?:tool"\s*:\s*\{|tests"\s*:\s*\[|summary"\s*:\s*\{\s*"(?:tests|failed)"))"#,
        ));
        let key = key.find(text)?;
        let before = &text[..key.start()];
        let start = before.rfind("\n{").map_or(0, |newline| newline + 1);
        let object = before[start..].trim_start();
        let holds_the_key = object.starts_with('{')
            && serde_json::from_str::<IgnoredAny>(object).is_err_and(|error| error.is_eof());
        let is_ctrf = key.as_str().starts_with("\"re");
        holds_the_key.then_some((if is_ctrf { Self::Ctrf } else { Self::Jest }, start))
    }

    pub fn read(self, json: &str, results: &mut Results) {
        let read = match self {
            Self::Ctrf => serde_json::from_str(json).map(|report| ctrf::add(report, results)),
            Self::Jest => serde_json::from_str(json).map(|report| jest_json::add(report, results)),
        };
        if let Err(error) = read {
            let why = quoted(&error.to_string());
            results.add_gap(format!("the report's JSON could not be read: {why}"));
        }
        results.end_document();
    }
}
