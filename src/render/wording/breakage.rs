//! Since when a branch has had a failure, and whose commit it may have been.

use crate::render::escape::WebUrl;
use crate::report::{Action, BrokenSince, CheckVerdict, Suspect};
use crate::text::shorten;

const SUSPECTS_SHOWN: usize = 5;
const TITLE_BYTES: usize = 80;
const AUTHOR_BYTES: usize = 40;

/// One fact about a commit, as in "Last green: 4f2a9c1".
pub(in crate::render) struct CommitLine {
    pub(in crate::render) label: &'static str,
    pub(in crate::render) sha: String,
    pub(in crate::render) url: Option<WebUrl>,
    /// What follows the SHA. It may be empty.
    pub(in crate::render) words: String,
}

/// The start of the check's breakage, and then its end.
pub(in crate::render) fn breakage(check: &CheckVerdict) -> Vec<CommitLine> {
    let Some(since) = &check.broken_since else {
        return Vec::new();
    };
    let line = |label, sha: &str, words: String| CommitLine {
        label,
        sha: format!("{sha:.7}"),
        url: page_of(check, sha),
        words,
    };
    let mut lines = Vec::new();
    if let (true, [only]) = (since.complete, since.suspects.as_slice()) {
        lines.push(line("Began at", &only.sha, described(only)));
    } else {
        lines.push(line("Red since", &since.first_red_sha, extent(since)));
        let suspects = since.suspects.iter().take(SUSPECTS_SHOWN);
        lines.extend(suspects.map(|its| line("Suspect", &its.sha, described(its))));
    }
    let fix = since.fixed_by_sha.as_ref();
    let words = match check.action {
        Action::WaitForBase => "but a later run failed again",
        _ => "",
    };
    lines.extend(fix.map(|sha| line("Fixed by", sha, words.to_owned())));
    lines
}

fn extent(since: &BrokenSince) -> String {
    let suspects = since.suspects.len();
    match &since.last_green_sha {
        None => "or earlier".to_owned(),
        Some(green) if *green == since.first_red_sha => "which had passed before".to_owned(),
        Some(green) if since.complete && suspects <= SUSPECTS_SHOWN => {
            format!("after a pass at {green:.7}")
        }
        Some(green) => {
            format!("after a pass at {green:.7}; not all the commits in between are listed")
        }
    }
}

/// "Add coupons (#97), by ana".
fn described(suspect: &Suspect) -> String {
    let mut words = shorten(&suspect.title, TITLE_BYTES);
    if let Some(number) = suspect.pr_number
        && !words.ends_with(&format!("(#{number})"))
    {
        words += &format!(" (#{number})");
    }
    if !suspect.author.is_empty() {
        words += &format!(", by {}", shorten(&suspect.author, AUTHOR_BYTES));
    }
    words
}

/// A job's address starts with its repository's.
fn page_of(check: &CheckVerdict, sha: &str) -> Option<WebUrl> {
    let (repository, _) = check.url.as_ref()?.split_once("/actions/runs/")?;
    let is_a_sha = sha.bytes().all(|byte| byte.is_ascii_hexdigit());
    WebUrl::parse(&format!("{repository}/commit/{sha}")).filter(|_| is_a_sha)
}
