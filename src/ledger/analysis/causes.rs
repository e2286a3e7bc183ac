//! A guess at why a test is flaky, from the wording of its error.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
struct Causes {
    cause: Vec<Cause>,
}

#[derive(Deserialize)]
struct Cause {
    description: String,
    fix: String,
    /// Among several that match, the highest wins.
    specificity: u8,
    regex: String,
    #[cfg(test)]
    matches: Vec<String>,
    #[cfg(test)]
    rejects: Vec<String>,
}

static CAUSES: LazyLock<Vec<(Regex, Cause)>> = LazyLock::new(|| {
    let Causes { cause } = toml::from_str(include_str!("../../../patterns/causes.toml"))
        .expect("a test reads the file");
    let compile = |cause: &Cause| {
        crate::text::compile_ascii(&format!("(?i){}", cause.regex.trim().replace('\n', "|")))
            .expect("a test compiles each")
    };
    cause
        .into_iter()
        .map(|cause| (compile(&cause), cause))
        .collect()
});

/// The likely cause and the suggested fix.
pub(super) fn guess(error: &str) -> (String, String) {
    let best = CAUSES
        .iter()
        .filter(|(regex, _)| regex.is_match(error))
        .map(|(_, cause)| cause)
        .max_by_key(|cause| cause.specificity);
    best.map_or_else(
        || {
            (
                "Unknown: the error matches no known kind of flake.".into(),
                "None is known. Run it many times, alone and with its neighbours, and compare the runs.".into(),
            )
        },
        |cause| (cause.description.clone(), cause.fix.clone()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_explains_its_examples_and_not_its_near_misses() {
        for (_, cause) in CAUSES.iter() {
            cause
                .matches
                .iter()
                .for_each(|error| assert_eq!(guess(error).0, cause.description, "{error}"));
            cause
                .rejects
                .iter()
                .for_each(|error| assert_ne!(guess(error).0, cause.description, "{error}"));
        }
        assert!(guess("assert 1 == 2").0.starts_with("Unknown"));
    }
}
