//! Finds the lines with which other CI systems start and end a command. Many have no word of
//! trouble, and without them output would be taken for that of an earlier command.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem;

use super::clean::GREY_PROMPT;

const ECHOES: &[&str] = &[
    "\n+ ",
    "[Pipeline] ",
    "Failed in branch ",
    "script returned exit",
    GREY_PROMPT,
    "~~~ Running",
    "o pipefail",
    "xited with code",
    "Too long with no",
    "Logs for container",
];

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    let finder = builder.match_kind(MatchKind::LeftmostFirst).build(ECHOES);
    finder.expect("a few short literals always build")
});

#[derive(Default)]
pub(super) struct Echoes {
    /// Known from the first block. Actions and Azure mark their steps with words of trouble.
    has_marked_steps: Option<bool>,
}

impl Echoes {
    pub fn are_in(&mut self, block: &[u8]) -> bool {
        let has_marked_steps = *self.has_marked_steps.get_or_insert_with(|| {
            let mut signs = ["##[group]", "##[section]", "Current runner version: "].iter();
            signs.any(|sign| memmem::find(block, sign.as_bytes()).is_some())
        });
        !has_marked_steps && (block.starts_with(b"+ ") || FINDER.is_match(block))
    }
}
