//! Which changed files hold the terms that failures name. The patches themselves are not kept.

use std::collections::BTreeSet;

use super::{ChangeQuestion, Diff};
use crate::github::{GitHub, GitHubError, Repo};
use crate::repository::file_kind::{FileKind, is_lock_file};
use crate::snapshot::Patches;
use crate::text::{digest, regex};

/// Three requests' worth. The patches of further files count as missing.
const MAX_FILES: usize = 300;

pub(super) async fn fetch(
    github: &GitHub,
    repo: &Repo,
    question: &ChangeQuestion,
) -> Result<Patches, GitHubError> {
    let ChangeQuestion {
        wanted,
        diff,
        head,
        files,
        ..
    } = question;
    let asked = digest(wanted.terms.iter().chain(files).map(String::as_str));
    let key = format!("patches of {diff:?} in {repo} at {head} for {asked}");
    if let Some(patches) = github.cache().get(&key) {
        return Ok(patches);
    }
    let listed = match diff {
        Some(Diff::OfPull(pull)) => {
            github
                .patches(repo, pull.0, files.len().min(MAX_FILES))
                .await?
        }
        Some(Diff::Since(from)) => github.patches_between(repo, &from.0, &head.0).await?,
        None => Vec::new(),
    };
    let mut texts: Vec<(&str, &str)> = listed
        .iter()
        .filter_map(|file| Some((file.filename.as_str(), file.text()?)))
        .collect();
    texts.sort();
    let patches = search(&wanted.terms, files, &texts);
    github.cache().put(&key, &patches);
    Ok(patches)
}

/// `texts` are the paths and patches of those of `files` that have one.
fn search(terms: &BTreeSet<String>, files: &[String], texts: &[(&str, &str)]) -> Patches {
    let mut patches = Patches::default();
    for term in terms {
        let holder = texts.iter().find(|(path, patch)| holds(path, patch, term));
        patches
            .terms
            .insert(term.clone(), holder.map(|(path, _)| (*path).to_owned()));
    }
    let seen: BTreeSet<&str> = texts.iter().map(|(path, _)| *path).collect();
    patches.missing = files
        .iter()
        .filter(|path| !seen.contains(path.as_str()))
        .cloned()
        .collect();
    patches
}

fn holds(path: &str, patch: &str, term: &str) -> bool {
    let is_a_number_in_code = term.bytes().all(|byte| byte.is_ascii_digit())
        && matches!(FileKind::of(path), FileKind::Source | FileKind::Test);
    let is_in = |sign: char| {
        let mut lines = patch.lines().filter_map(|line| line.strip_prefix(sign));
        lines.any(|line| {
            has_word(line, term) && (!is_a_number_in_code || speaks_of_a_port(line, term))
        })
    };
    if FileKind::of(path) == FileKind::Documentation {
        false
    } else if is_lock_file(path) {
        // Every entry names its registry, so only one that is new to the patch counts.
        is_in('+') && !is_in('-') && !is_in(' ')
    } else {
        is_in('+') || is_in('-')
    }
}

/// In code, 5000 is as often a number of milliseconds.
fn speaks_of_a_port(line: &str, port: &str) -> bool {
    line.contains(&format!(":{port}"))
        || regex!(r"(?i)port|listen|bind|serve|connect|addr|host|dial|\d\.\d+\.\d").is_match(line)
}

/// "8080" is not in "18080", nor "pay" in "pay-later".
fn has_word(line: &str, term: &str) -> bool {
    let is_part_of_a_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    // Errors give a host's name in lower case.
    let (line, term) = (line.to_lowercase(), term.to_lowercase());
    line.match_indices(&term).any(|(at, _)| {
        !line[..at].ends_with(is_part_of_a_word)
            && !line[at + term.len()..].starts_with(is_part_of_a_word)
    })
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn only_a_whole_word_on_a_changed_line_counts() {
        assert!(holds(
            "compose.yml",
            "@@ -1 +1 @@\n-  - 8080:80\n+  - 8081:80",
            "8080"
        ));
        assert!(!holds(
            "compose.yml",
            "@@ -1 +1 @@\n   - 8080:80\n+  - 18080:80",
            "8080"
        ));
        assert!(!holds(
            "README.md",
            "@@ -1 +1 @@\n+It listens on 8080.",
            "8080"
        ));
    }

    #[test]
    fn a_number_in_code_is_a_port_only_beside_a_word_for_one() {
        assert!(holds("src/server.ts", "+app.listen(5000);", "5000"));
        assert!(!holds("src/toast.ts", "+setTimeout(hide, 5000);", "5000"));
    }

    #[test]
    fn a_lock_file_counts_only_for_a_registry_that_is_new_to_it() {
        let bump =
            "-  resolved: https://npm.example/a-1.tgz\n+  resolved: https://npm.example/a-2.tgz";
        assert!(!holds("yarn.lock", bump, "npm.example"));
        let moved = bump.replace("npm.example/a-2", "nmp.example/a-2");
        assert!(holds("yarn.lock", &moved, "nmp.example"));
    }
}
