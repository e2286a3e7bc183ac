//! The flags without which a runner would not find or build a test. Only these are taken from a
//! step, and only with a value of the right shape.

use crate::text::regex;

#[derive(Clone, Copy)]
enum Value {
    None,
    /// Names, with commas between.
    Names,
    /// A file below the current folder.
    Path,
    OneOf(&'static [&'static str]),
}

/// A flag's spellings, of which the first is the one to write.
type Flag = (&'static [&'static str], Value);

const CONFIG: Flag = (&["--config", "-c"], Value::Path);

fn flags_of(program: &str) -> &'static [Flag] {
    match program {
        "jest" | "vitest" | "playwright" => &[CONFIG],
        "mocha" => &[
            (&["--config"], Value::Path),
            (
                &["--require", "-r"],
                Value::OneOf(&["ts-node/register", "tsx", "@babel/register"]),
            ),
        ],
        "node" => &[
            (&["--import"], Value::OneOf(&["tsx"])),
            (&["--experimental-strip-types"], Value::None),
            (&["--experimental-test-module-mocks"], Value::None),
        ],
        "pytest" => &[(&["--doctest-modules"], Value::None)],
        "go" => &[
            (&["-race"], Value::None),
            (&["-tags", "--tags"], Value::Names),
        ],
        "cargo" => &[
            (&["--package", "-p"], Value::Names),
            (&["--features", "-F"], Value::Names),
            (&["--all-features"], Value::None),
            (&["--no-default-features"], Value::None),
            (&["--release"], Value::None),
        ],
        "ctest" => &[
            (&["--test-dir"], Value::Path),
            (&["--preset"], Value::Names),
            (&["--build-config", "-C"], Value::Names),
        ],
        "uv" => &[
            (&["--extra"], Value::Names),
            (&["--group"], Value::Names),
            (&["--all-extras"], Value::None),
            (&["--all-groups"], Value::None),
        ],
        _ => &[],
    }
}

/// Adds to `arguments` those of the step's `words` that `program` needs.
pub(super) fn carry_over(program: &str, words: &[String], arguments: &mut Vec<String>) {
    let mut carried = Vec::new();
    for (spellings, value) in flags_of(program) {
        let flag = spellings[0];
        if matches!(value, Value::None) {
            carried.extend(
                words
                    .iter()
                    .any(|word| word == flag)
                    .then(|| flag.to_owned()),
            );
            continue;
        }
        let values = values_after(spellings, words).filter(|text| value.allows(text));
        for text in values {
            // Older versions of CTest ignore a flag that is joined to its value.
            if program == "ctest" {
                carried.extend([flag.to_owned(), text.to_owned()]);
            } else {
                carried.push(format!("{flag}={text}"));
            }
        }
    }
    if carried.iter().any(|flag| flag.starts_with("--package=")) {
        arguments.retain(|word| word != "--workspace");
    }
    // Before the other flags, and so after a subcommand and before any `--`.
    let first_flag = arguments.iter().position(|word| word.starts_with('-'));
    let at = first_flag.unwrap_or(arguments.len());
    arguments.splice(at..at, carried);
}

/// The value of one of these flags, if it is a path below the current folder.
pub(super) fn path_after<'a>(spellings: &[&str], words: &'a [String]) -> Option<&'a str> {
    values_after(spellings, words).find(|text| Value::Path.allows(text))
}

fn values_after<'a>(spellings: &[&str], words: &'a [String]) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(|(at, word)| {
        let (flag, value) = match word.split_once('=') {
            Some(joined) => joined,
            None => (word.as_str(), words.get(at + 1)?.as_str()),
        };
        spellings.contains(&flag).then_some(value)
    })
}

impl Value {
    fn allows(self, text: &str) -> bool {
        match self {
            Self::None => false,
            Self::Names => regex!(r"^\w[\w,/-]{0,100}$").is_match(text),
            Self::Path => regex!(r"^[\w.][\w./-]{0,200}$").is_match(text) && !text.contains(".."),
            Self::OneOf(known) => known.contains(&text),
        }
    }
}
