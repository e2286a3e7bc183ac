//! The events of `go test -json`, which mix packages, sorted back into each package's text.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Line;
use crate::text::regex;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    #[serde(default)]
    package: String,
    test: Option<String>,
    output: Option<String>,
}

#[derive(Default)]
pub(super) struct Streams(BTreeMap<String, Stream>);

#[derive(Default)]
pub(super) struct Stream(Vec<Printed>);

struct Printed {
    index: usize,
    test: Option<String>,
    text: String,
}

impl Streams {
    /// Takes `line` if it is an event.
    pub fn accept(&mut self, index: usize, line: &str) -> bool {
        if !line.starts_with("{\"") || !line.contains("\"Action\":") {
            return false;
        }
        let Ok(Event {
            package,
            test,
            output,
        }) = serde_json::from_str(line)
        else {
            return false;
        };
        if let Some(output) = output {
            let text = regex!(r"\x1b\[[0-9;]*[A-Za-z]")
                .replace_all(&output, "")
                .into_owned();
            self.0
                .entry(package)
                .or_default()
                .push(Printed { index, test, text });
        }
        true
    }

    pub fn packages(&self) -> impl Iterator<Item = (&str, &Stream)> {
        self.0
            .iter()
            .map(|(package, stream)| (package.as_str(), stream))
    }
}

impl Stream {
    fn push(&mut self, printed: Printed) {
        match self.0.last_mut() {
            // A long line comes in several events.
            Some(last) if !last.text.ends_with('\n') && last.test == printed.test => {
                last.text.push_str(&printed.text)
            }
            _ => self.0.push(printed),
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = (Line<'_>, Option<&str>)> {
        self.0.iter().flat_map(|Printed { index, test, text }| {
            text.lines().map(|text| {
                (
                    Line {
                        index: *index,
                        text: text.trim_end(),
                    },
                    test.as_deref(),
                )
            })
        })
    }
}
