//! Test reports: the limits on them, and JUnit XML for the results that a provider gives as JSON.
//!
//! Those results were JUnit XML when they were uploaded, so this gives the tests their usual names.

use quick_xml::escape::escape;

use super::ProviderError;
use super::transport::MEGABYTE;

pub(super) const MAX_REPORTS: usize = 100;
/// For all the reports of one job together.
pub(super) const MAX_REPORTS_MB: u64 = 64;

pub(super) fn check_count(count: usize) -> Result<(), ProviderError> {
    if count > MAX_REPORTS {
        return Err(ProviderError::too_many("test reports", MAX_REPORTS));
    }
    Ok(())
}

/// Adds a report, unless that takes them over the limit.
pub(super) fn keep(reports: &mut Vec<Vec<u8>>, report: Vec<u8>) -> Result<(), ProviderError> {
    reports.push(report);
    if reports.iter().map(|its| its.len() as u64).sum::<u64>() > MAX_REPORTS_MB * MEGABYTE {
        return Err(ProviderError::TooLarge(MAX_REPORTS_MB));
    }
    Ok(())
}

pub(super) enum Outcome {
    Passed,
    Skipped,
    Failed {
        message: Option<String>,
        trace: Option<String>,
    },
}

pub(super) struct TestCase {
    pub class: Option<String>,
    pub name: Option<String>,
    pub file: Option<String>,
    pub outcome: Outcome,
}

/// One report, or none if there are no tests.
pub(super) fn as_junit(cases: &[TestCase]) -> Result<Vec<Vec<u8>>, ProviderError> {
    let mut reports = Vec::new();
    if cases.is_empty() {
        return Ok(reports);
    }
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite>\n");
    for case in cases {
        xml += "<testcase";
        xml += &attribute("classname", case.class.as_deref());
        xml += &attribute("name", case.name.as_deref());
        xml += &attribute("file", case.file.as_deref());
        xml += &match &case.outcome {
            Outcome::Passed => "/>\n".to_owned(),
            Outcome::Skipped => "><skipped/></testcase>\n".to_owned(),
            Outcome::Failed { message, trace } => format!(
                "><failure{}>{}</failure></testcase>\n",
                attribute("message", message.as_deref()),
                escape(trace.as_deref().unwrap_or_default())
            ),
        };
    }
    xml += "</testsuite>\n";
    keep(&mut reports, xml.into_bytes())?;
    Ok(reports)
}

fn attribute(name: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!(" {name}=\"{}\"", escape(value).replace('\n', "&#10;")),
        None => String::new(),
    }
}
