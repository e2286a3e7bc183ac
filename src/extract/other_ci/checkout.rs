//! The folders that other CI systems check a repository out to. They hold the name of an agent or
//! the number of a pull request, which must not tell two failures apart.

use std::borrow::Cow;

use crate::text::regex;

/// Stands for any of them.
pub(in crate::extract) const NEUTRAL_CHECKOUT: &str = "/ci-workspace";

pub(in crate::extract) fn with_a_neutral_checkout(text: &str) -> Cow<'_, str> {
    const WORDS: [&str; 6] = ["/prow/", "circleci", "buildkite", "enkins", "/s", "\\s"];
    if !WORDS.iter().any(|word| text.contains(word)) {
        return Cow::Borrowed(text);
    }
    let usual = regex!(concat!(
        r"/home/prow/go/src/(?:github\.com/)?[\w.-]+/[\w.-]+|/home/circleci/(?:project|repo)\b",
        r"|(?:\b[A-Za-z]:)?(?:[/\\][\w.-]+)*?[/\\](?:",
        r"\.?buildkite(?:-agent)?[/\\]builds(?:[/\\][\w.-]+){3}",
        r"|\.?[Jj]enkins[\w.-]*(?:[/\\][\w.-]+)?[/\\]workspace[/\\][\w.@%+-]+",
        r"|(?:vsts/work|_work|__w)[/\\]\d+[/\\]s\b)",
        r"|\b[A-Za-z]:[/\\]a[/\\]\d+[/\\]s\b|/Users/runner/work/\d+/s\b",
    ));
    usual.replace_all(text, NEUTRAL_CHECKOUT)
}

/// The same for a folder that the log has announced. Jenkins adds `@2` where it is in use.
pub(super) fn without_the_folder(text: &str, folder: &str) -> String {
    let mut pieces = text.split(folder);
    let mut neutral = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if piece.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '-' | '_')) {
            neutral.push_str(folder);
            neutral.push_str(piece);
        } else {
            neutral.push_str(NEUTRAL_CHECKOUT);
            neutral.push_str(&regex!(r"^@\d+").replace(piece, ""));
        }
    }
    neutral
}
