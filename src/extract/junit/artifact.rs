//! The JUnit reports in an artifact's zip. Its author controls every size in it, so only bytes
//! really inflated count.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::case::clean;
use super::results::Results;
use super::{JunitError, TestReport, decoded, document, looks_like_xml};
use crate::extract::Patterns;
use crate::extract::sniff::sniff;
use crate::text::shorten;

const MAX_MEMBERS: usize = 100_000;
const MAX_INFLATED_MEGABYTES: u64 = 1_024;
const MAX_MEMBER_NAME_BYTES: usize = 200;

/// All the reports in `zip` together, or `None` if it holds none.
pub(crate) fn read_artifact(
    zip: &[u8],
    patterns: &Patterns,
) -> Result<Option<TestReport>, JunitError> {
    read_within(zip, patterns, MAX_INFLATED_MEGABYTES)
}

pub(super) fn read_within(
    zip: &[u8],
    patterns: &Patterns,
    megabytes: u64,
) -> Result<Option<TestReport>, JunitError> {
    let mut archive = ZipArchive::new(Cursor::new(zip))?;
    if archive.len() > MAX_MEMBERS {
        return Err(JunitError::TooManyMembers {
            found: archive.len(),
            limit: MAX_MEMBERS,
        });
    }
    let mut results = Results::new(patterns);
    let (mut allowance, mut has_report) = (megabytes << 20, false);
    for index in 0..archive.len() {
        let name = archive
            .name_for_index(index)
            .and_then(Result::ok)
            .unwrap_or_default()
            .into_owned();
        results.member = Some(shorten(&clean(&name), MAX_MEMBER_NAME_BYTES));
        let outcome = archive
            .by_index(index)
            .map_err(JunitError::from)
            .and_then(|member| {
                let mut member = member.take(allowance);
                let outcome = read_member(&mut member, &mut results);
                allowance = member.limit();
                outcome
            });
        match outcome {
            Ok(()) => has_report = true,
            Err(JunitError::NotJunit { .. }) => {}
            Err(JunitError::NoContent) if !is_named_like_a_report(&name) => {}
            Err(error) => results.add_gap(error.to_string()),
        }
        if allowance == 0 {
            results.member = None;
            results.add_gap(format!(
                "only the first {megabytes} MB of the artifact were read"
            ));
            break;
        }
    }
    match results.first_gap() {
        _ if has_report => Ok(Some(results.finish())),
        Some(reason) => Err(JunitError::NoReadableMember {
            reason: reason.to_owned(),
        }),
        None => Ok(None),
    }
}

/// macOS adds a file of metadata, `._NAME`, for each file that it zips.
fn is_named_like_a_report(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.to_ascii_lowercase().ends_with(".xml") && !name.starts_with("._")
}

fn read_member(member: impl Read, results: &mut Results) -> Result<(), JunitError> {
    let (start, member) = sniff(member)?;
    if !looks_like_xml(&start) {
        return Err(JunitError::NoContent);
    }
    document::read(decoded(member, &start), results)
}
