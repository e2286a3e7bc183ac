//! Small text tools that every stage shares.

mod decode;
mod redact;

pub(crate) use decode::{decode, decode_piece, decoding, decoding_as, missing_mark};
pub(crate) use redact::{redact, redact_words};

/// A regex that is compiled on first use, with ASCII `\w`, `\d` and `\b`.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<::regex::Regex> = std::sync::LazyLock::new(|| {
            $crate::text::compile_ascii($pattern).expect("a regex in the source is valid")
        });
        &*COMPILED
    }};
}
pub(crate) use regex;

/// Unicode word classes take a millisecond each to compile, which adds up over hundreds of patterns.
pub(crate) fn compile_ascii(pattern: &str) -> Result<::regex::Regex, ::regex::Error> {
    let mut ascii = String::with_capacity(pattern.len());
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            ascii.push(c);
            continue;
        }
        match chars.next() {
            Some('w') => ascii.push_str("[0-9A-Za-z_]"),
            Some('d') => ascii.push_str("[0-9]"),
            Some('b') => ascii.push_str(r"(?-u:\b)"),
            other => ascii.extend(std::iter::once(c).chain(other)),
        }
    }
    ::regex::Regex::new(&ascii)
}

/// At most `limit` bytes of `text`, ending in an ellipsis if it was cut.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!(
        "{}…",
        &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))]
    )
}

/// The first line that is not blank, trimmed.
pub(crate) fn first_line(text: &str) -> &str {
    text.lines()
        .map(str::trim)
        .find(|line| !line.is_empty())
        .unwrap_or_default()
}

/// How many spaces and tabs `line` starts with.
pub(crate) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// "1 test", "2 tests".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `word` as a POSIX shell would need it to stay one word of plain text.
pub(crate) fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-/:=@,+".contains(&byte));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A line for a POSIX shell that repeats `command` in `folder`, with these `options` of `repeat`.
pub(crate) fn repeat_line(options: &str, folder: Option<&str>, command: &[String]) -> String {
    let folder = folder.map(|folder| format!(" {}", shell_word(&format!("--cwd={folder}"))));
    let words: Vec<String> = command.iter().map(|word| shell_word(word)).collect();
    format!(
        "ci-flake-classifier repeat {options}{} -- {}",
        folder.unwrap_or_default(),
        words.join(" ")
    )
}

/// Whether two paths may be one file. Logs name files from a package's folder, a container's root or a module path,
/// so either may be the tail of the other.
pub(crate) fn is_same_file(first: &str, second: &str) -> bool {
    let ends_with = |long: &str, tail: &str| {
        long.strip_suffix(tail.trim_start_matches("../"))
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    ends_with(first, second) || ends_with(second, first)
}

/// What follows a path's last slash.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// What comes before a path's last slash. The root is "".
pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether `path` is anywhere below `folder`.
pub(crate) fn is_under(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.starts_with('/'))
}

/// A hash of `parts` that is the same in every release.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    use sha2::Digest;
    let mut hasher = sha2::Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    hasher
        .finalize()
        .iter()
        .take(12)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_never_splits_a_character() {
        assert_eq!(shorten("ééééé", 8), "éé…");
        assert_eq!(shorten("short", 8), "short");
    }

    #[test]
    fn ascii_classes_work_inside_brackets_and_after_an_escaped_backslash() {
        let pattern = compile_ascii(r"^[\w.]+\\d\d\b").unwrap();
        assert!(pattern.is_match(r"a.b\d1"));
        assert!(!pattern.is_match(r"é\d1"));
    }
}
