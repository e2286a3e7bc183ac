//! What makes two failures the same failure.

use ::regex::Captures;

use super::other_ci::with_a_neutral_checkout;
use super::{Fingerprint, TestFailure};
use crate::text::{digest, regex};

/// The lines of a message that are in its coarse fingerprint.
const COARSE_LINES: usize = 12;
const FRAMES: usize = 3;

/// `text` without what changes from run to run. Small numbers stay: "expected 2" is not "expected
/// 3". Stored names and coarse fingerprints depend on it, so a new mask belongs in
/// [`comparable_message`].
pub(crate) fn mask(text: &str) -> String {
    if !text
        .bytes()
        .any(|byte| byte.is_ascii_digit() || matches!(byte, b'/' | b'\\' | b'$'))
    {
        return text.to_owned();
    }
    let masks = [
        (
            regex!(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"),
            "<uuid>",
        ),
        (
            regex!(
                r#"(^|[\s'"`(\[=:,])(?:(?:/private)?(?:/var)?/tmp/|(?:/private)?/var/folders/|[^\s'"]*[\\/](?:_temp|Temp)[\\/])[^\s'"`)\],]*"#
            ),
            "$1<tmp>",
        ),
        (
            regex!(
                r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d(?:[.,]\d+)?"
            ),
            "<time>",
        ),
        (
            regex!(r"(?:\b\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f]*:[0-9a-f:]*\])(?::\d+)?"),
            "<address>",
        ),
        (regex!(r"(localhost:|::1:|\b[Pp]ort[ =:]+)\d+"), "$1<port>"),
        (regex!(r"\b0x[0-9a-fA-F]{4,}\b"), "<pointer>"),
        (regex!(r"([\w;]@)[0-9a-f]{5,8}\b"), "$1<pointer>"),
        (
            regex!(r"(\$(?:\$Lambda|Proxy|MockitoMock\$|\$\w+CGLIB\$\$))[\w$]*"),
            "$1",
        ),
        (
            regex!(
                r"\b(?:pool-\d+-thread|Thread|(?:commonPool|ForkJoinPool-\d+)-worker|DefaultDispatcher-worker)-\d+"
            ),
            "<thread>",
        ),
        (regex!(r"([Ss]eed[ =:]+|SEED[ =:]+)-?\d+"), "$1<seed>"),
        (
            regex!(
                r"\b(?:\d+[hm])*\d+(?:\.\d+)? ?(?:[nµum]?s|(?:milli|micro|nano)?seconds?|secs?|millis|minutes?|mins?)\b"
            ),
            "<duration>",
        ),
        (
            regex!(r"(\.[A-Za-z]{1,5})(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])"),
            "$1",
        ),
        (regex!(r"\b(line|goroutine) \d+"), "$1"),
    ];
    let mut masked = text.to_owned();
    for (pattern, replacement) in masks {
        if let std::borrow::Cow::Owned(changed) = pattern.replace_all(&masked, replacement) {
            masked = changed;
        }
    }
    let masked = regex!(r"\b[0-9a-f]{7,}\b").replace_all(&masked, mask_if_hash);
    // One mask for hashes and long numbers, since a hash is sometimes all digits.
    regex!(r"\d{4,}").replace_all(&masked, "<n>").into_owned()
}

/// Without a digit it may be a word, such as "defaced".
fn mask_if_hash(found: &Captures) -> String {
    if found[0].bytes().any(|byte| byte.is_ascii_digit()) {
        return "<n>".to_owned();
    }
    found[0].to_owned()
}

/// A test's name without what differs between runs and between reporters, some of which join suites
/// with a space.
pub(crate) fn comparable_name(name: &str) -> String {
    mask(name.trim()).replace(" > ", " ")
}

/// All the words of a message, without what changes from run to run.
pub(super) fn comparable_message(message: &str) -> String {
    let message = with_a_neutral_checkout(message);
    let words: Vec<&str> = message.split_whitespace().collect();
    without_random_suffixes(&mask(&without_worker_numbers(&words.join(" "))))
}

/// Which process or thread ran into an error is chance. A bare "worker 2" may be the test's data.
fn without_worker_numbers(text: &str) -> String {
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return text.to_owned();
    }
    let numbered = regex!(concat!(
        r#"(\b(?i-u:p?pid|tid|(?:process|thread|worker)[ _]?(?:id|index)|(?:child|worker) process)["']?[ =:#(]+"#,
        r"|\bgw|\(node:|\b[Tt]hread (?:T|#)|\bThread\[#|\bGoroutine |\bGradle Test Executor ",
        r"|\b(?:(?:Fork|Spawn)?(?:Process|PoolWorker)|ThreadPoolExecutor|Task)-|-(?:exec|thread)-)\d+(?:_\d+)?\b",
    ));
    let text = numbered.replace_all(text, "$1<n>");
    regex!(r"==\d+==")
        .replace_all(&text, "==<n>==")
        .into_owned()
}

/// The fingerprint of an error in `owner`, such as a file, reached through `functions`.
pub(super) fn fingerprint<'a>(
    owner: &str,
    message: &str,
    functions: impl Iterator<Item = &'a str>,
) -> Option<Fingerprint> {
    let text = comparable_message(message);
    if text.is_empty() {
        return None;
    }
    let text = text + line_of_a_bare_exception(message);
    Some(Fingerprint(digest([owner, &text, &innermost(functions)])))
}

/// The fingerprint of a test's whole message. It never equals a coarse one.
pub(super) fn fingerprint_of_test<'a>(
    test: &TestFailure,
    functions: impl Iterator<Item = &'a str>,
) -> Option<Fingerprint> {
    Some(Fingerprint(digest([
        test.id().as_str(),
        test.error_digest.as_deref()?,
        line_of_a_bare_exception(&test.error),
        &innermost(functions),
    ])))
}

/// The fingerprint of the start of a test's message, which is all that older ledgers and snapshots
/// hold. It must stay as it is.
pub(super) fn coarse_fingerprint<'a>(
    test: &TestFailure,
    functions: impl Iterator<Item = &'a str>,
) -> Option<Fingerprint> {
    let words: Vec<&str> = first_lines_and_causes(&test.error)
        .flat_map(str::split_whitespace)
        .collect();
    if words.is_empty() {
        return None;
    }
    let text =
        without_random_suffixes(&mask(&words.join(" "))) + line_of_a_bare_exception(&test.error);
    let parts = [test.id(), text, innermost(functions)];
    Some(Fingerprint(digest(parts.iter().map(String::as_str))))
}

fn first_lines_and_causes(message: &str) -> impl Iterator<Item = &str> {
    message
        .lines()
        .filter(|line| !line.trim().is_empty())
        .enumerate()
        .filter(|(index, line)| *index < COARSE_LINES || line.starts_with("Caused by: "))
        .map(|(_, line)| line)
}

/// Compilers number closures and lambdas by position, so the numbers move with unrelated edits.
fn innermost<'a>(functions: impl Iterator<Item = &'a str>) -> String {
    let functions: Vec<String> = functions
        .take(FRAMES)
        .map(|name| name.replace(|c: char| c.is_ascii_digit(), ""))
        .collect();
    functions.join(" ")
}

impl Fingerprint {
    /// That of the same failure in a test whose file was printed from `folder`.
    pub(super) fn in_folder(&self, folder: &str) -> Self {
        Self(format!("{}-{}", self.0, &digest([folder])[..8]))
    }

    /// What it would be if the log had not said which folder the test ran in.
    pub fn without_folder(&self) -> Self {
        Self(self.0.split('-').next().unwrap_or_default().to_owned())
    }

    /// Where this coarse fingerprint finds newer records, apart from the older ones that have it
    /// as their own. Only a failure from an older snapshot looks there.
    pub fn among_newer_records(&self) -> Self {
        Self(format!("coarse:{}", self.0))
    }
}

/// Masks the end of `orders-x7k2p9qa`. A test's name may end like that on purpose, so this is not
/// part of [`mask`].
fn without_random_suffixes(text: &str) -> String {
    regex!(r"-[0-9A-Za-z]{7,}\b")
        .replace_all(text, mask_if_random)
        .into_owned()
}

fn mask_if_random(found: &Captures) -> String {
    let numbers = found[0]
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty());
    if numbers.count() >= 3 {
        return "-<n>".to_owned();
    }
    found[0].to_owned()
}

/// By default Gradle prints an exception's type and place, and no message. Only the line tells two
/// assertions apart.
fn line_of_a_bare_exception(message: &str) -> &str {
    let groups = regex!(r"^[\w.$]+ at [\w$-]+\.\w+(:\d+)(?:\n|$)").captures(message);
    groups
        .and_then(|groups| groups.get(1))
        .map_or("", |line| line.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_changes_between_runs_is_masked() {
        for (first, second) in [
            (
                "order 3f2a8c1e-0b1d-4c55-9a7e-1d2c3b4a5f60",
                "order 99999999-aaaa-4c55-9a7e-000000000000",
            ),
            (
                "connect ECONNREFUSED 127.0.0.1:80",
                "connect ECONNREFUSED 10.1.0.4:51234",
            ),
            ("gave up after 1.5s", "gave up after 2m0s"),
            (
                "open '/tmp/pytest-of-ci/pytest-3/a.db'",
                "open '/tmp/xkcd/a.db'",
            ),
            ("test_shuffle[seed=12]", "test_shuffle[seed=907]"),
            ("at cart.ts:12:3", "at cart.ts:140:11"),
            ("commit 1a2b3c4 at 10:11:12", "commit 9087654 at 23:59:01"),
            (
                "Cart$MockitoMock$aBcDeFgH on pool-3-thread-1",
                "Cart$MockitoMock$Zy1xWv on pool-12-thread-4",
            ),
            (
                "Cart$$Lambda$41/0x0000000800c0a000",
                "Cart$$Lambda/0x00007f3c84001200",
            ),
            ("<Cart at 0x7f00aa10>", "<Cart at 0x7fbb0020>"),
        ] {
            assert_eq!(mask(first), mask(second));
        }
    }

    #[test]
    fn what_tells_failures_apart_is_kept() {
        for (first, second) in [
            ("test_bind[ipv4]", "test_bind[ipv6]"),
            ("expected 200, got 404", "expected 200, got 500"),
            ("defaced", "effaced"),
            ("src/tmp/a.py", "src/tmp/b.py"),
        ] {
            assert_ne!(mask(first), mask(second));
        }
    }

    fn of(message: &str) -> Option<Fingerprint> {
        fingerprint("test", message, std::iter::empty())
    }

    #[test]
    fn a_random_suffix_is_masked_and_a_numbered_name_is_not() {
        assert_eq!(
            of("no queue orders-x7k2p9qa"),
            of("no queue orders-4m1zz8b")
        );
        assert_ne!(of("no codec from-utf8to16"), of("no codec from-utf8to32"));
    }

    #[test]
    fn exceptions_without_a_message_differ_by_their_line() {
        assert_ne!(
            of("java.lang.AssertionError at CartTest.java:7"),
            of("java.lang.AssertionError at CartTest.java:9")
        );
    }

    #[test]
    fn a_difference_counts_however_long_the_message_before_it() {
        let long = "a row of a diff\n".repeat(1_000);
        assert_ne!(of(&format!("{long}closed")), of(&format!("{long}full")));
    }

    #[test]
    fn the_number_of_a_process_or_thread_is_masked_and_that_of_data_is_not() {
        let is_masked = |text: &str| of(&text.replace('N', "7")) == of(&text.replace('N', "125"));
        for text in [
            "a worker (pid=N) was terminated",
            "{\"PID\": N}",
            "==N==ERROR: heap-use-after-free in thread TN",
            "[gwN] lost its database",
            "(node:N) Warning",
            "ThreadId(N) holds the lock",
            "ForkPoolWorker-N exited",
            "on http-nio-exec-N",
        ] {
            assert!(is_masked(text), "{text}");
        }
        for text in ["expected N workers", "could not process N rows", "rapid N"] {
            assert!(!is_masked(text), "{text}");
        }
    }

    #[test]
    fn a_failure_without_a_message_has_no_fingerprint() {
        assert_eq!(fingerprint("test", " \n", std::iter::empty()), None);
    }
}
