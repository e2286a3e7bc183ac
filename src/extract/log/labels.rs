//! `gh run view --log` puts `job<TAB>step<TAB>` before each line. Pasting can turn the tabs into
//! spaces.

use crate::text::regex;

const LINES_SAMPLED: usize = 40;

/// Strips the labels of one log.
pub(super) struct Labels<'a> {
    /// Later lines of a multi-line message have the label and no timestamp, so only the label
    /// before shows where it ends.
    current: &'a str,
}

impl<'a> Labels<'a> {
    /// `None` unless a good part of the first lines are labelled.
    pub fn of(log: &'a str) -> Option<Self> {
        let sample: Vec<&str> = log.lines().take(LINES_SAMPLED).collect();
        let labelled = sample
            .iter()
            .filter(|line| label_of(line).is_some())
            .count();
        (labelled * 3 > sample.len()).then_some(Self { current: "" })
    }

    pub fn strip(&mut self, line: &'a str) -> &'a str {
        let is_known = self.current.ends_with('\t') && line.starts_with(self.current);
        if !is_known && let Some(label) = label_of(line) {
            self.current = label;
        }
        let rest = match line.strip_prefix(self.current) {
            Some(rest) => rest,
            // An empty line may have lost the space after its label.
            None if line.trim_end() == self.current.trim_end() => "",
            None => line,
        };
        // A byte-order mark, as it is and as code pages 437, 850 and 1252 show it.
        ["\u{feff}", "∩╗┐", "´╗┐", "ï»¿"]
            .iter()
            .find_map(|mark| rest.strip_prefix(mark))
            .unwrap_or(rest)
    }
}

fn label_of(line: &str) -> Option<&str> {
    // Most lines start with their timestamp, and need no regex.
    let stamp = memchr::memmem::find(line.as_bytes(), b"Z ").map_or(line, |zone| &line[..zone]);
    if stamp.len() <= "\u{feff}2026-01-02T03:04:05.1234567".len() && stamp.contains(':') {
        return None;
    }
    let found =
        regex!(r"^(.*?[\t ])[^\x00-\x7f]{0,3}\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z(?: |$)")
            .captures(line)?;
    Some(found.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use crate::extract::log::CleanText;

    const LOG: &str = "unit (20.x)\tUNKNOWN STEP\t\u{feff}2026-01-02T03:04:05.1234567Z one\n\
                       unit (20.x)\tUNKNOWN STEP\t  two\tcolumns\n\
                       unit (20.x)\tUNKNOWN STEP\t\n\
                       lint\tRun it\t´╗┐2026-01-02T03:04:06.1234567Z   three\n";

    #[test]
    fn the_job_and_step_are_stripped_from_each_line() {
        assert_eq!(
            CleanText::new(LOG.as_bytes()).lines().0,
            ["one", "  two\tcolumns", "", "  three"]
        );
    }

    #[test]
    fn tabs_may_have_become_spaces() {
        let log = LOG.replace('\t', "    ");
        assert_eq!(
            CleanText::new(log.as_bytes()).lines().0,
            ["one", "  two    columns", "", "  three"]
        );
    }

    #[test]
    fn a_time_inside_a_line_makes_no_label() {
        let log = b"2026-01-02T03:04:05.1234567Z due 2026-01-02T03:04:05.1234567Z\n";
        assert_eq!(
            CleanText::new(log).lines().0,
            ["due 2026-01-02T03:04:05.1234567Z"]
        );
    }
}
