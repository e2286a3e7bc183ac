//! Gives back each command's output as it printed it, where another tool prefixed it and mixed it
//! with others'.

use std::collections::HashMap;

use super::clean::Marker;
use super::prefixes::{Prefix, Proof, after_a_space, is_number, prefix_of};

/// How many prefixes a line can have, as when Compose runs BuildKit, which runs Turborepo.
const MAX_DEPTH: usize = 3;
/// A shape that occurs less often is taken for a look-alike.
pub(in crate::extract) const LINES_OF_PROOF: usize = 3;
/// After more lines without a prefix, the commands that ran side by side are over.
const MAX_GAP: usize = 5;

pub(super) type Line<'a> = (&'a str, Marker);

/// No line leaves its step, since a step starts with a group.
pub(super) fn separate(lines: &mut [Line]) {
    for section in lines.split_mut(|(_, marker)| {
        matches!(marker, Marker::Group | Marker::EndGroup | Marker::Section)
    }) {
        strip_clock(section);
        strip_maven(section);
        separate_within(section, MAX_DEPTH);
    }
}

fn separate_within(lines: &mut [Line], depth: usize) {
    if depth == 0 {
        return;
    }
    let prefixed = proven_prefixes(lines);
    for burst in prefixed.chunk_by(|(before, _), (after, _)| after - before <= MAX_GAP + 1) {
        let (Some((first, _)), Some((last, _))) = (burst.first(), burst.last()) else {
            continue;
        };
        let mut streams = vec![""; last - first + 1];
        for (at, prefix) in burst {
            streams[at - first] = prefix.stream;
            lines[*at].0 = prefix.rest;
        }
        gather(&mut lines[*first..=*last], &streams, depth);
    }
}

/// Puts each stream's lines together. The streams end in the order in which they did, so the last
/// error stays last.
fn gather(lines: &mut [Line], streams: &[&str], depth: usize) {
    let ends: HashMap<&str, usize> = streams.iter().copied().zip(0..).collect();
    let mut sorted: Vec<(usize, Line)> = streams
        .iter()
        .map(|stream| ends[stream])
        .zip(lines.iter().copied())
        .collect();
    sorted.sort_by_key(|(end, _)| *end);
    let mut start = 0;
    for stream in sorted.chunk_by(|(one, _), (other, _)| one == other) {
        let place = &mut lines[start..start + stream.len()];
        for (slot, (_, line)) in place.iter_mut().zip(stream) {
            *slot = *line;
        }
        separate_within(place, depth - 1);
        start += stream.len();
    }
}

/// The prefixes of the streams that have enough proof, each with the position of its line.
fn proven_prefixes<'a>(lines: &[Line<'a>]) -> Vec<(usize, Prefix<'a>)> {
    let mut proof: HashMap<&str, usize> = HashMap::new();
    let mut found = Vec::new();
    for (at, (text, _)) in lines.iter().enumerate() {
        let Some(prefix) = prefix_of(text) else {
            continue;
        };
        match prefix.proof {
            Proof::None => {}
            Proof::Some => *proof.entry(prefix.stream).or_default() += 1,
            Proof::Enough => *proof.entry(prefix.stream).or_default() += LINES_OF_PROOF,
        }
        found.push((at, prefix));
    }
    found.retain(|(_, prefix)| {
        proof
            .get(prefix.stream)
            .is_some_and(|&lines| lines >= LINES_OF_PROOF)
    });
    found
}

/// Jenkins can put the time of day before every line. Where only some have it, it is a program's
/// own.
fn strip_clock(lines: &mut [Line]) {
    let timed = lines.iter().filter_map(|(text, _)| after_the_clock(text));
    let is_on_most_lines = timed.clone().count() * 4 > lines.len() * 3;
    if !is_on_most_lines {
        return;
    }
    let padding = usize::from(
        timed
            .clone()
            .all(|rest| rest.is_empty() || rest.starts_with(' ')),
    );
    for (text, _) in lines {
        if let Some(rest) = after_the_clock(text) {
            *text = rest.get(padding..).unwrap_or_default();
        }
    }
}

fn after_the_clock(line: &str) -> Option<&str> {
    let (time, rest) = match line.strip_prefix('[') {
        Some(inner) => (inner.get(..8)?, inner.get(8..)?.strip_prefix(']')?),
        None => line.split_at_checked(8)?,
    };
    let is_a_time = time.as_bytes()[2] == b':'
        && time
            .split(':')
            .all(|part| part.len() == 2 && is_number(part));
    if !is_a_time {
        return None;
    }
    after_a_space(rest)
}

/// Maven labels the output of npm and the like as if it were its own. Its own lines keep their
/// labels.
fn strip_maven(lines: &mut [Line]) {
    let mut is_another_tools = false;
    for (text, _) in lines {
        *text = without_elapsed_time(text);
        let Some(message) = after_a_level(text) else {
            continue;
        };
        if let Some(goal) = message
            .strip_prefix("--- ")
            .filter(|goal| goal.ends_with(" ---"))
        {
            is_another_tools = ["frontend", "exec", "npm", "yarn"]
                .iter()
                .any(|plugin| goal.starts_with(plugin));
        } else if message.starts_with("BUILD ") || message.starts_with("Reactor Summary") {
            is_another_tools = false;
        } else if is_another_tools {
            *text = message;
        }
    }
}

/// `19547 [ERROR] …`, from Maven's `showDateTime`.
fn without_elapsed_time(line: &str) -> &str {
    if !line.starts_with(|c: char| c.is_ascii_digit()) {
        return line;
    }
    let rest =
        line.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ':' | '.' | ','));
    rest.strip_prefix(' ')
        .filter(|rest| after_a_level(rest).is_some())
        .unwrap_or(line)
}

fn after_a_level(line: &str) -> Option<&str> {
    let level = line.strip_prefix('[')?;
    ["INFO]", "WARNING]", "ERROR]"]
        .iter()
        .find_map(|name| level.strip_prefix(name))
        .and_then(after_a_space)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::extract::log::CleanText;

    fn read(log: &str) -> String {
        CleanText::new(log.as_bytes()).lines().0.join("\n")
    }

    #[test]
    fn each_tools_prefix_is_stripped_and_indentation_kept() {
        for prefix in [
            "web-1  | ",
            "test_1 | ",
            "#8 3.102 ",
            "@shop/web:test:unit: ",
            "@shop/web: ",
            "packages/web test: ",
            "[0] ",
            "[cart]: ",
            "[CI/unit tests]   | ",
            "03:04:05  ",
            "[03:04:05] ",
            "web-1  | #8 3.102 web:test: ",
        ] {
            let log = ["FAIL cart", "", "  ● adds"]
                .map(|line| format!("{prefix}{line}\n"))
                .concat();
            assert_eq!(read(&log), "FAIL cart\n\n  ● adds", "{prefix}");
        }
    }

    #[test]
    fn look_alikes_are_left_alone_however_often_they_occur() {
        for line in [
            "cart.py:12: in total",
            "12 | let tax",
            "#0 /src/Cart.php(12): total()",
            "[ERROR] Tests run: 1",
            "[gw0] PASSED",
            "error: no tax",
            "cart.js | 100 |",
            "test result: ok",
            "cart::adds: test",
        ] {
            let log = [line; 4].join("\n");
            assert_eq!(read(&log), log);
        }
        assert_eq!(read("web-1  | once\nplain"), "web-1  | once\nplain");
    }

    #[test]
    fn parallel_streams_are_gathered_and_the_last_to_end_stays_last() {
        let log =
            "start\na:test: a1\nb:test: b1\na:test: a2\nb:test: b2\nb:test: b3\na:test: a3\nend";
        assert_eq!(read(log), "start\nb1\nb2\nb3\na1\na2\na3\nend");
    }

    #[test]
    fn a_plain_name_is_a_prefix_once_its_tool_shows_itself() {
        assert_eq!(
            read("[web] one\n[web] jest exited with code 1"),
            "one\njest exited with code 1"
        );
        assert_eq!(read("web unit$ jest\nweb unit: one"), "jest\none");
        assert_eq!(
            read("web: > web@1.0.0 test\nweb: one"),
            "> web@1.0.0 test\none"
        );
    }

    #[test]
    fn maven_keeps_its_own_labels_and_loses_those_of_another_tool() {
        let log = "[INFO] --- frontend:1.15.0:npm (test) @ shop ---\n[INFO]   ● adds\n[INFO] BUILD FAILURE\n812 [ERROR] Failed";
        assert!(read(log).ends_with("---\n  ● adds\n[INFO] BUILD FAILURE\n[ERROR] Failed"));
    }

    proptest! {
        #[test]
        fn no_line_is_lost(lines in prop::collection::vec(r"(\[|\]|#|a|é|Γ|ù|1|03:04:05|:|\$|/|\.|\|| ){0,9}x", 0..30)) {
            prop_assert_eq!(CleanText::new(lines.join("\n").as_bytes()).lines().0.len(), lines.len());
        }
    }
}
