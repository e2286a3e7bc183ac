//! Tools that blame a package or a font when they could not reach its server. A mistyped name reads
//! the same, so the trouble has to be with the very server that would have had it.

use super::ending::Ending;
use super::infrastructure::infrastructure;
use crate::extract::log::Step;
use crate::extract::{Patterns, Problem};
use crate::text::regex;

/// Room for the other sources of an update, or for a stack trace.
const LINES_SEARCHED: usize = 40;

pub(super) fn unreachable(step: &Step, ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    of_pip(step, ending, patterns)
        .or_else(|| after_a_warning(ending, patterns))
        .or_else(|| of_a_font(ending, patterns))
}

/// pip says that a package does not exist when it could not reach the index. Its last retry is then
/// just above.
fn of_pip(step: &Step, ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    let lines: Vec<&str> = ending.output_backwards().take(3).collect();
    let [last, versions, retry] = lines[..] else {
        return None;
    };
    if !last.contains("No matching distribution") || !versions.contains("(from versions: none)") {
        return None;
    }
    let (_, cause) = retry
        .split_once("Retry(total=0")?
        .1
        .split_once("after connection broken by ")?;
    // Only this line names the host.
    let mut lines = step.lines.iter().copied();
    let indexes = lines.rfind(|line| line.starts_with("Looking in indexes: "));
    let error: Vec<&str> = [retry].into_iter().chain(indexes).collect();
    Some(infrastructure(
        "python-download",
        &error.join("\n"),
        Some(patterns.symptom_in_download(cause)?),
    ))
}

/// apt, apk, Chocolatey and `npm audit` only warn of the request that failed.
fn after_a_warning(ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    let error = ending.errors_backwards().next()?;
    let error = without_seconds(&error);
    let main_index = if error.starts_with("E: Unable to locate package ") {
        regex!(concat!(
            r"^[WE]: Failed to fetch https?://(?:(?:[\w-]+\.)*(?:archive|ports)\.ubuntu\.com|deb\.debian\.org)",
            r"/\S*dists/[a-z]+/(?:InRelease|main/|universe/)",
        ))
    } else if error.starts_with("ERROR: unable to select packages:")
        && error.contains("(no such package)")
    {
        regex!(
            r"^(?:WARNING|ERROR): (?:\w+ )*https?://dl-cdn\.alpinelinux\.org/\S+/(?:main|community)\b"
        )
    } else if error.starts_with("Chocolatey installed 0/") {
        regex!(r"^Failed to fetch results from V\d feed at 'https://community\.chocolatey\.org/")
    } else if error.contains(" audit endpoint returned an error") {
        regex!(r"^npm (?:warn|WARN) audit ")
    } else {
        return None;
    };
    ending.final_error()?;
    // An index that was fetched later, or a package that was installed, shows that it is back.
    let is_back = regex!(concat!(
        r"^(?:Hit|Get):\d+ \S+ [a-z]+ InRelease|^Setting up |^OK: \d|^\(\d+/\d+\) Installing ",
        r"|^fetch https?://\S+/main/|^Chocolatey installed [1-9]",
    ));
    let recent = ending.output_backwards().take(LINES_SEARCHED);
    let cause = recent
        .map(without_seconds)
        .take_while(|line| !is_back.is_match(line))
        .find(|line| main_index.is_match(line))?;
    // A line that starts as a warning has no symptom.
    let message = regex!(r"^(?:WARNING:|npm \w+ audit) ").replace(cause, "");
    let symptom = patterns.symptom_in_download(&message)?;
    let error = format!("{cause}\n{error}");
    Some(infrastructure("package-index", &error, Some(symptom)))
}

/// BuildKit repeats the end of a failed command's output, each line after its time.
fn without_seconds(text: &str) -> &str {
    let seconds = regex!(r"^\d+\.\d+ ").find(text);
    seconds.map_or(text, |seconds| &text[seconds.end()..])
}

/// Next.js fails to compile when Google Fonts does not answer.
pub(super) fn of_a_font(ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    let mut lines = ending.lines.iter();
    let start = lines.rposition(|line| line.text == "Failed to compile.")?;
    let listed = ending.content(start + 1..ending.lines.len());
    let failed_fetch = regex!(r"^Failed to fetch `[^`]+` from Google Fonts\.$");
    let frame =
        regex!(r"^(?:\S+\.[cm]?[jt]sx?|`next/font` error:|> Build failed because of \w+ errors)$");
    let font = listed.iter().find(|line| failed_fetch.is_match(line))?;
    if !listed
        .iter()
        .all(|line| failed_fetch.is_match(line) || frame.is_match(line))
    {
        return None;
    }
    let before = ending.lines[..start].iter().rev().take(LINES_SEARCHED);
    let mut requests = before.filter(|line| line.text.contains("https://fonts.g"));
    let (cause, symptom) =
        requests.find_map(|line| Some((line.text, patterns.symptom_in_download(line.text)?)))?;
    let error = format!("{cause}\n{font}");
    Some(infrastructure("font-download", &error, Some(symptom)))
}
