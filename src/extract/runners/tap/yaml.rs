//! The block between `---` and `...` under a result. Few producers write valid YAML, so only its
//! outermost keys are told apart.

use std::ops::Range;

use crate::extract::frames::Frame;
use crate::extract::runners::RawFailure;
use crate::extract::runners::javascript::{self, PrintedError};
use crate::text::{indentation, regex};

/// These say where and how a test ran, and not why it failed.
#[rustfmt::skip]
const NO_PART_OF_THE_MESSAGE: &[&str] = &[
    "at", "stack", "source", "severity", "duration_ms", "duration", "time", "timeout", "tapCaught", "test", "browser log",
    "Log", "stdio", "cwd", "env", "externalID", "file", "command", "args", "exitCode", "exitcode", "signal", "childId",
];
/// These show that values were compared.
#[rustfmt::skip]
const OF_AN_ASSERTION: &[&str] = &[
    "expected", "actual", "wanted", "found", "got", "expect", "data", "diff", "compare", "pattern", "assertion",
];

struct Field<'a> {
    key: &'a str,
    /// The key's own line, and those under it.
    lines: Vec<&'a str>,
}

impl<'a> Field<'a> {
    /// The lines of the value.
    fn value(&self) -> impl Iterator<Item = &'a str> {
        let first = self.lines.first().and_then(|line| line.split_once(':'));
        let first = first.map_or("", |(_, value)| value.trim());
        let first = Some(first.trim_matches(['\'', '"']))
            .filter(|text| !regex!(r"^(?:[|>][-+\d]*)?$").is_match(text));
        first.into_iter().chain(self.lines.iter().skip(1).copied())
    }
}

pub(super) struct Yaml<'a> {
    fields: Vec<Field<'a>>,
    length: usize,
}

impl<'a> Yaml<'a> {
    pub fn under(lines: &[&'a str], result: usize) -> Option<Self> {
        // AVA puts what a test logged before the block.
        let below = lines.get(result + 1..)?;
        let comments = below
            .iter()
            .take_while(|line| line.starts_with('#'))
            .count();
        let (opening, rest) = below[comments..].split_first()?;
        let depth = indentation(lines[result]);
        if opening.trim_start() != "---" || indentation(opening) <= depth {
            return None;
        }
        let mut yaml = Self {
            fields: Vec::new(),
            length: comments + 1,
        };
        let key_depth = rest.first().map_or(0, |first| indentation(first));
        for &line in rest {
            if !line.is_empty() && indentation(line) <= depth {
                break;
            }
            yaml.length += 1;
            if line.trim_start() == "..." && indentation(line) <= indentation(opening) {
                break;
            }
            match yaml.fields.last_mut() {
                Some(field) if line.is_empty() || indentation(line) > key_depth => {
                    field.lines.push(line);
                }
                _ => yaml.fields.push(Field {
                    key: line.split(':').next().unwrap_or_default().trim(),
                    lines: vec![line],
                }),
            }
        }
        Some(yaml)
    }

    /// How many lines it takes.
    pub fn length(&self) -> usize {
        self.length
    }

    fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.field(key).is_some()
    }

    fn text(&self, key: &str) -> Option<&'a str> {
        self.field(key)?.value().next().map(str::trim)
    }

    fn fields_of_the_message(&self) -> impl Iterator<Item = &Field<'a>> {
        let fields = self.fields.iter();
        fields.filter(|field| !NO_PART_OF_THE_MESSAGE.contains(&field.key))
    }

    /// Whether a test with failed subtests says more than that they failed.
    pub fn has_own_error(&self) -> bool {
        let only_counts = regex!(r"\b\d+ (?:sub)?(?:tests?|test steps?) failed");
        let mut lines = self.fields_of_the_message().flat_map(|field| &field.lines);
        self.text("signal").is_some_and(|signal| signal != "null")
            || lines.any(|line| !line.is_empty() && !only_counts.is_match(line))
    }

    pub fn failure(&self, name: &str, span: Range<usize>) -> RawFailure {
        let operator = self.text("operator");
        // These producers describe a result with the error itself.
        let name_is_the_error = self.has("tapCaught")
            || self.has("expired")
            || matches!(operator, Some("error" | "fail"));
        let stack = self.field("stack").into_iter().flat_map(Field::value);
        let (trace, headlines): (Vec<&str>, Vec<&str>) =
            stack.partition(|line| frame(line).is_some() || javascript::is_frame(line));
        let mut own: Vec<&str> = Vec::new();
        own.extend(self.field("message").into_iter().flat_map(Field::value));
        if own.is_empty() {
            own = headlines;
        }
        let description = own.is_empty() && (name_is_the_error || self.has("at"));
        own.extend(description.then_some(name));
        let others = self.fields_of_the_message();
        let others = others.filter(|field| field.key != "message");
        own.extend(others.flat_map(|field| field.lines.iter().copied()));
        let mut error = PrintedError::read_in_any_runtime(own, javascript::frame);
        error.frames = PrintedError::read_in_any_runtime(trace, frame).frames;
        let compares = OF_AN_ASSERTION.iter().any(|key| self.has(key));
        if compares || !(name_is_the_error || self.has("message")) {
            error.rule_out_symptoms();
        }
        let place = self.place().filter(Frame::is_in_project);
        let file = error.test_file();
        let file = file.or_else(|| Some(place.as_ref()?.file.clone()));
        let mut failure = error.into_failure(name, file.as_deref(), span);
        if let Some(place) = place.filter(|place| file.as_ref() == Some(&place.file)) {
            failure.line = failure.line.or(place.line);
        }
        failure
    }

    /// `at` is a frame, or has the keys of one.
    fn place(&self) -> Option<Frame> {
        let at = self.field("at")?;
        let value_of = |keys: [&str; 2]| {
            let mut pairs = at.value().filter_map(|line| line.trim().split_once(": "));
            pairs.find_map(|(key, value)| keys.contains(&key).then_some(value))
        };
        let mut place = match value_of(["fileName", "file"]) {
            Some(file) => Frame::at(file, value_of(["lineNumber", "line"]).unwrap_or_default()),
            None => at.value().find_map(frame)?,
        };
        place.file = place.file.trim_start_matches("file://").to_owned();
        Some(place)
    }
}

/// node-tap leaves out the "at".
fn frame(line: &str) -> Option<Frame> {
    let text = line.trim();
    if text.starts_with("at ") {
        return javascript::frame(text);
    }
    regex!(r"^(?:[^:]* \(\S+\)|\(?\S+)$")
        .is_match(text)
        .then(|| javascript::frame(&format!("at {text}")))?
}
