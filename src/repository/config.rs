//! The optional `.github/ci-flake-classifier.toml`.

use serde::{Deserialize, Serialize};

use super::flaky_list::names_test;
use crate::extract::{CustomSymptom, PatternError, Patterns};
use crate::text::{is_same_file, regex};

/// Where a repository keeps it. It is read from the default branch, so a pull request cannot excuse itself.
pub(crate) const PATH: &str = ".github/ci-flake-classifier.toml";
const VERSION: u32 = 1;
pub(crate) const NOT_TEXT: &str = "it is not text; save it as UTF-8";

/// UTF-16 without a byte-order mark reads as text with zeros in it.
pub(crate) fn is_text(decoded: &str) -> bool {
    !decoded.contains('\0')
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    version: Option<u32>,
    pub checks: Checks,
    pub tests: Tests,
    pub change: Change,
    pub recurrence: Recurrence,
    pub symptoms: Vec<CustomSymptom>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Checks {
    pub ignore: CheckNames,
    pub deterministic: CheckNames,
    pub gates: CheckNames,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tests {
    never_flaky: Vec<String>,
}

impl Tests {
    /// A test is named as in the flaky list or by its file alone, and `*` stands for any text.
    pub fn is_never_flaky(&self, name: &str, file: Option<&str>) -> bool {
        self.never_flaky.iter().any(|given| {
            let (given, name) = (as_reported(given), as_reported(name));
            let names_it = |name: &str| {
                names_test(&given, name, file)
                    || matches(&given, name)
                    || file.is_some_and(|file| matches(&given, &format!("{file}::{name}")))
            };
            file.is_some_and(|file| is_same_file(&given, file) || matches(&given, file))
                || names_it(&name)
                || enclosing_tests(&name).any(names_it)
        })
    }
}

/// Jest and Playwright print another separator than reports do.
fn as_reported(name: &str) -> String {
    name.replace(" › ", " > ")
}

/// `test_rate` for the case `test_rate[eu]`, and `TestCharge` for Go's subtest `TestCharge/twice`.
fn enclosing_tests(name: &str) -> impl Iterator<Item = &str> {
    let is_of_go = regex!(r"^(?:Test|Fuzz)[^\s/]*/").is_match(name);
    name.match_indices(move |c| c == '[' || (c == '/' && is_of_go))
        .map(|(at, _)| &name[..at])
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Change {
    /// `false` clears a failure that looks transient even where the change could have caused it.
    pub hold: bool,
}

impl Default for Change {
    fn default() -> Self {
        Self { hold: true }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recurrence {
    /// `false` lets a check's name alone recur, which clears most real failures of a busy check too.
    pub same_failure: bool,
}

impl Default for Recurrence {
    fn default() -> Self {
        Self { same_failure: true }
    }
}

impl Checks {
    /// Every name, with its key.
    pub fn patterns(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let lists = [
            ("checks.ignore", &self.ignore),
            ("checks.deterministic", &self.deterministic),
            ("checks.gates", &self.gates),
        ];
        let lists = lists.into_iter();
        lists.flat_map(|(key, names)| names.0.iter().map(move |name| (key, name.as_str())))
    }
}

/// Check names, in which `*` stands for any text. Brackets are common in names, so they are not glob syntax.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckNames(pub Vec<String>);

impl CheckNames {
    pub fn contains(&self, workflow: Option<&str>, name: &str) -> bool {
        let mut patterns = self.0.iter();
        patterns.any(|pattern| is_named_by(pattern, workflow, name))
    }
}

/// A check is known by its own name, and by "Workflow / name", as reports print it.
pub(crate) fn is_named_by(pattern: &str, workflow: Option<&str>, name: &str) -> bool {
    let pattern = as_read(pattern);
    // Otherwise "lint*" would take in every job of a workflow called "lint and test".
    let workflow = workflow.filter(|_| pattern.contains(" / "));
    matches(&pattern, &as_read(name))
        || workflow.is_some_and(|its| matches(&pattern, &as_read(&format!("{its} / {name}"))))
}

/// Without the case of its letters and the spaces that a page does not show.
fn as_read(name: &str) -> String {
    let words: Vec<&str> = name.split_whitespace().collect();
    words.join(" ").to_lowercase()
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name
        .strip_prefix(start)
        .and_then(|name| name.strip_suffix(end));
    between
        .and_then(|text| {
            middle
                .split('*')
                .try_fold(text, |text, part| Some(text.split_once(part)?.1))
        })
        .is_some()
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ConfigError {
    #[error("{}", .0.to_string().trim_end())]
    Syntax(#[from] toml::de::Error),
    #[error(
        "it has version {0}, and this release reads version {VERSION}; upgrade ci-flake-classifier"
    )]
    Version(i64),
    #[error("{NOT_TEXT}")]
    NotText,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        if !is_text(text) {
            return Err(ConfigError::NotText);
        }
        // The version comes first, since a newer file's keys would otherwise be reported as mistakes.
        let table: toml::Table = text.parse()?;
        if let Some(version) = table
            .get("version")
            .and_then(toml::Value::as_integer)
            .filter(|found| *found != i64::from(VERSION))
        {
            return Err(ConfigError::Version(version));
        }
        let config: Self = toml::from_str(text)?;
        config.patterns()?;
        Ok(config)
    }

    /// The settings that are valid, and still can have no effect. Each is a sentence without its end.
    pub fn dead_settings(&self) -> Vec<String> {
        let mut dead = Vec::new();
        for (key, pattern) in self.checks.patterns() {
            if pattern.trim().is_empty() {
                dead.push(format!("{key} has an empty name"));
            } else if key != "checks.ignore" && self.checks.ignore.contains(None, pattern) {
                dead.push(format!("checks.ignore leaves out \"{pattern}\" of {key}"));
            }
        }
        for symptom in &self.symptoms {
            // As a TOML string of several lines does, unless the regex is told to skip spaces.
            if symptom.pattern.ends_with('\n') && !symptom.pattern.contains("(?x") {
                dead.push(format!(
                    "the pattern of symptom `{}` ends in a line break, which no line holds",
                    symptom.id
                ));
            }
        }
        dead
    }

    /// The built-in patterns and the repository's own.
    pub fn patterns(&self) -> Result<Patterns, PatternError> {
        Patterns::with_symptoms(&self.symptoms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_the_only_wildcard() {
        assert!(
            matches("lint*", "lint (20.x)")
                && matches("*e2e*(*)", "web e2e (2)")
                && matches("a [x]", "a [x]")
        );
        assert!(
            !matches("lint", "lint (20.x)")
                && !matches("ab*ba", "aba")
                && !matches("a [xy]", "a x")
        );
    }

    #[test]
    fn never_flaky_takes_in_cases_subtests_and_whole_files() {
        let (python, go, js) = ("api/tests/test_tax.py", "pay/pay_test.go", "feed.test.js");
        for (given, name, file, is_named) in [
            ("test_rate", "test_rate[eu/west]", python, true),
            (
                "tests/test_tax.py::test_rate",
                "test_rate[eu]",
                python,
                true,
            ),
            ("test_rate[us]", "test_rate[eu]", python, false),
            ("test_rate", "test_rates[eu]", python, false),
            ("TestCharge", "TestCharge/twice/fast", go, true),
            ("TestCharge/twice", "TestCharge/twice/fast", go, true),
            ("TestCharge", "TestCharges/twice", go, false),
            ("feed › keeps order", "feed > keeps order", js, true),
            ("feed › *", "feed > keeps order", js, true),
            ("tests/test_tax.py", "test_rate", python, true),
            ("*/test_t*.py", "test_rate", python, true),
            ("tax.py", "test_rate", python, false),
        ] {
            let tests = Tests {
                never_flaky: vec![given.to_owned()],
            };
            assert_eq!(tests.is_never_flaky(name, Some(file)), is_named, "{given}");
        }
    }

    #[test]
    fn a_workflows_name_counts_only_where_the_pattern_has_a_slash() {
        let names = CheckNames(vec!["CI / unit".to_owned(), "lint*".to_owned()]);
        assert!(names.contains(Some("CI"), "unit"));
        assert!(!names.contains(Some("Web"), "unit"));
        assert!(!names.contains(Some("lint and test"), "test"));
    }

    #[test]
    fn letter_case_and_extra_spaces_do_not_count() {
        let names = CheckNames(vec![" ci /  Unit (Linux, *)".to_owned()]);
        assert!(names.contains(Some("CI"), "unit (linux, 3.12)"));
        assert!(!names.contains(Some("CI"), "unit (windows, 3.12)"));
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        let plain = include_str!("../../fixtures/config/v1.toml");
        let saved = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
        assert_eq!(
            Config::parse(&saved).unwrap(),
            Config::parse(plain).unwrap()
        );
    }

    #[test]
    fn a_setting_that_can_have_no_effect_is_named() {
        let text = "[checks]\nignore = ['e2e*']\ngates = ['e2e-ok', 'ok', '']\n\
                    [[symptoms]]\nid = 'asleep'\npattern = '''\nis asleep\n'''";
        let dead = Config::parse(text).unwrap().dead_settings();
        assert_eq!(dead.len(), 3, "{dead:?}");
        assert!(
            dead[0].contains("e2e-ok") && dead[1].contains("empty") && dead[2].contains("asleep")
        );
    }

    #[test]
    fn the_sample_of_version_1_opens_whole() {
        let config = Config::parse(include_str!("../../fixtures/config/v1.toml")).unwrap();
        assert!(
            config.checks.ignore.contains(None, "codecov/patch")
                && config.checks.gates.contains(None, "ci-ok")
        );
        assert!(
            config
                .checks
                .deterministic
                .contains(None, "licence headers")
                && config.recurrence.same_failure
        );
        assert_eq!(config.symptoms[0].id, "warehouse-asleep");
    }

    #[test]
    fn a_misspelt_key_is_an_error_and_a_newer_version_says_to_upgrade() {
        assert!(
            Config::parse("[checks]\nignored = []")
                .unwrap_err()
                .to_string()
                .contains("unknown field `ignored`")
        );
        assert!(
            Config::parse("version = 2\nnew = 1")
                .unwrap_err()
                .to_string()
                .contains("upgrade")
        );
    }
}
