//! Every built-in pattern agrees with the examples in its file.

use std::collections::HashSet;
use std::path::Path;

use crate::extract::patterns::built_in::{DIAGNOSTICS, SYMPTOMS, VETOES};
use crate::extract::patterns::catalogue::{Catalogue, Pattern};
use crate::extract::patterns::*;
use crate::text::compile_ascii;

/// What is wrong with a catalogue, given a way to ask whether a pattern recognises an example.
fn faults<M>(
    catalogue: &Catalogue<M>,
    recognises: impl Fn(&Pattern<M>, &str) -> bool,
) -> Vec<String> {
    let mut faults = Vec::new();
    let mut ids = HashSet::new();
    for pattern in &catalogue.patterns {
        let mut require = |holds: bool, fault: String| {
            faults.extend((!holds).then(|| format!("{}: {fault}", pattern.id)))
        };
        require(ids.insert(&pattern.id), "the id is taken".into());
        require(!pattern.rejects.is_empty(), "there is no near miss".into());
        require(
            pattern
                .literals
                .iter()
                .all(|text| *text == text.to_ascii_lowercase()),
            "a literal has capitals".into(),
        );
        for example in &pattern.matches {
            require(recognises(pattern, example), format!("misses {example:?}"));
        }
        for example in &pattern.rejects {
            require(
                !recognises(pattern, example),
                format!("matches {example:?}"),
            );
        }
        for alternative in pattern.regex.source.lines() {
            let regex = compile_ascii(alternative).unwrap();
            let mut lines = pattern.matches.iter().flat_map(|example| example.lines());
            require(
                lines.any(|line| regex.is_match(line.trim())),
                format!("no example for {alternative}"),
            );
        }
    }
    faults
}

fn faults_by_line<M>(catalogue: &Catalogue<M>) -> Vec<String> {
    faults(catalogue, |pattern, example| {
        catalogue
            .matching(example)
            .any(|found| found.id == pattern.id)
    })
}

fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn symptoms_agree_with_their_examples() {
    assert_none(&faults(&SYMPTOMS, |pattern, example| {
        let setting = if pattern.meaning.only_in_downloads {
            Setting::Download
        } else {
            Setting::Anywhere
        };
        let found = symptoms::find(example, setting);
        // A near miss must be no symptom at all.
        let is_a_near_miss = pattern.rejects.iter().any(|reject| reject == example);
        found.is_some_and(|symptom| is_a_near_miss || symptom.id == pattern.id)
    }));
}

#[test]
fn diagnostics_agree_with_their_examples() {
    assert_none(&faults(&DIAGNOSTICS, |pattern, example| {
        diagnostics_in(&example.lines().collect::<Vec<_>>())
            .iter()
            .any(|found| found.pattern.id == pattern.id)
    }));
}

#[test]
fn the_other_patterns_agree_with_their_examples() {
    let faults = [
        faults_by_line(&VETOES),
        faults_by_line(&LINES),
        faults_by_line(&COMMANDS),
        faults_by_line(&SIGNS),
        faults_by_line(&TASKS),
        faults_by_line(&CLOSING),
        faults_by_line(&INFRASTRUCTURE),
        faults_by_line(&TRANSFERS),
        faults_by_line(&BUILDS),
    ];
    assert_none(&faults.concat());
}

#[test]
fn a_long_log_keeps_every_line_that_is_a_sign() {
    let examples = SIGNS.patterns.iter().flat_map(|pattern| &pattern.matches);
    let lost: Vec<_> = examples
        .filter(|line| !crate::extract::log::has_a_word_of_trouble(line.as_bytes()))
        .collect();
    assert!(
        lost.is_empty(),
        "log/trouble_words.rs lacks a word of {lost:#?}"
    );
}

#[test]
fn a_sign_names_only_runners_that_exist() {
    let known = crate::extract::runners::names();
    for pattern in &SIGNS.patterns {
        for runner in &pattern.meaning.read_by {
            assert!(known.contains(&runner.as_str()), "{}: {runner}", pattern.id);
        }
    }
}

/// Serde cannot refuse unknown fields beside a flattened one.
/// The causes of flakes are the ledger's, which tests them itself.
#[test]
fn every_file_is_embedded_and_has_no_misspelt_field() {
    let code = [
        include_str!("../built_in.rs"),
        include_str!("../catalogue.rs"),
    ]
    .concat();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("patterns");
    let mut paths = vec![root.clone()];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path
            .extension()
            .is_some_and(|extension| extension == "toml")
            && !path.ends_with("causes.toml")
        {
            let name = path
                .strip_prefix(&root)
                .unwrap()
                .with_extension("")
                .to_string_lossy()
                .replace('\\', "/");
            assert!(
                code.contains(&format!("\"{name}\"")),
                "{name} is not embedded"
            );
            let file: toml::Table =
                toml::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
            for (field, value) in file["pattern"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|entry| entry.as_table().unwrap())
            {
                assert!(
                    code.contains(&format!(" {field}: ")),
                    "{name} has the unknown field {field}"
                );
                if code.contains(&format!(" {field}: Option<LazyRegex>")) {
                    compile_ascii(value.as_str().unwrap()).unwrap();
                }
            }
        }
    }
}
