//! Node's own test runner. `spec` and `tap` each read one reporter into the results of a [`Run`].

mod run;
mod spec;
mod tap;

use self::run::Run;
use super::toolkit::{CheckedTest, command, javascript_literal, sum_of_runs};
use super::{Runner, RunnerOutput};
use crate::text::indentation;

pub(super) const RUNNER: Runner = Runner {
    name: "node-test",
    markers: &["failureType: '", "# duration_ms ", "✖ "],
    wraps: &[],
    parse,
    reproduce,
};

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // Before 22, Node matches only a test's own title. That may start after any ` > ` of the name.
    let name = javascript_literal(test.name());
    let mut parts: Vec<&str> = name.split(" > ").collect();
    let last = parts.pop()?;
    let before: String = parts.iter().map(|part| format!("({part} > )?")).collect();
    let filter = format!("--test-name-pattern=^{before}{last}$");
    let file = test.file()?;
    // From Node 21 on, `--test` reads a path as a glob. A file runs its own tests without it.
    if file.contains(['[', '{', '(', '*', '?']) {
        return Some(command(&["node", &filter, file]));
    }
    Some(command(&["node", "--test", &filter, file]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    sum_of_runs(
        tap::runs(lines)
            .into_iter()
            .chain(spec::runs(lines))
            .map(Run::finish),
    )
}

/// The lines at the start of `lines` that are blank or indented by more than `depth`.
fn nested<'a, 'b>(lines: &'b [&'a str], depth: usize) -> &'b [&'a str] {
    lines
        .split(|line| !line.is_empty() && indentation(line) <= depth)
        .next()
        .unwrap_or_default()
}

/// A string as `util.inspect` prints it, without its quotes.
fn unquote(text: &str) -> String {
    let inner = ['\'', '"', '`']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    inner.map_or_else(
        || text.to_owned(),
        |inner| inner.replace(r"\'", "'").replace(r"\\", r"\"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_tools_with_the_same_signs_are_not_read() {
        let lines = [
            "not ok 1 - adds",
            "  ---",
            "  operator: equal",
            "  ...",
            "# fail 1",
            "  ✖ adds (12ms)",
            "✖ 2 problems",
        ];
        assert!(parse(&lines).is_empty());
    }

    #[test]
    fn a_run_without_totals_is_unfinished() {
        let output = parse(&["▶ Cart", "  ✖ adds (1.204112ms)", "✖ Cart (2.5031ms)"]);
        assert!(output.unfinished);
        assert_eq!(
            output
                .failed
                .iter()
                .map(|test| &test.name)
                .collect::<Vec<_>>(),
            ["Cart > adds"]
        );
    }

    #[test]
    fn a_failure_that_only_the_totals_show_is_counted() {
        let output = parse(&[
            "# tests 3",
            "# pass 1",
            "# fail 1",
            "# cancelled 1",
            "# duration_ms 5.1",
        ]);
        assert_eq!((output.counted, output.ran), (2, Some(3)));
    }

    #[test]
    fn a_file_that_exits_without_a_reason_has_no_message_to_match() {
        let output = parse(&[
            "Error: socket hang up (expected)",
            "✖ cart.test.js (1.204112ms)",
            "  'test failed'",
        ]);
        assert_eq!(output.failed[0].message, "");
    }
}
