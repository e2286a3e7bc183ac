//! What single lines of Jenkins' own mean.

use crate::text::regex;

pub(super) fn runs_a_script(step: &str) -> bool {
    matches!(
        step,
        "sh" | "bat" | "powershell" | "pwsh" | "checkout" | "git"
    ) || step.ends_with("Run")
        || step.ends_with("Build")
}

pub(super) fn starts_a_freestyle_step(line: &str) -> bool {
    line.starts_with('[')
        && regex!(r"^\[[^\]]+\] \$ .*[/\\](?:jenkins|hudson)\d+\.(?:sh|bat|ps1)").is_match(line)
}

pub(super) fn ends_a_freestyle_step(line: &str) -> bool {
    line.starts_with("Build step '") && line.ends_with("' marked build as failure")
}

pub(super) fn loses_the_agent(line: &str) -> bool {
    regex!(concat!(
        r"^(?:ERROR: )?Agent (?:was removed|went offline)|RemovedNodeCause$",
        r"|^(?:Caused(?: by)?: |FATAL: )?(?:hudson\.remoting\.ChannelClosed|\S+\.AgentOffline|java\.nio\.channels\.ClosedChannel)Exception",
    ))
    .is_match(line)
}

pub(super) fn stop_in(line: &str) -> Option<&str> {
    match line {
        "Cancelling nested steps due to timeout" | "Timeout has been exceeded" => {
            Some("Timeout has been exceeded")
        }
        _ if line.starts_with("Build timed out (after ") => Some(line),
        _ if line.starts_with("Aborted by ") || line == "Build was aborted" => {
            Some("The build was aborted")
        }
        _ => None,
    }
}

pub(super) fn workspace_in(line: &str) -> Option<&str> {
    if !line.starts_with("Running on ") && !line.starts_with("Building ") {
        return None;
    }
    let announced =
        regex!(r"^(?:Running on .+ in|Building .*in workspace) ((?:/|[A-Za-z]:\\).*?)(?:@\d+)?$");
    Some(announced.captures(line)?.get(1)?.as_str())
}

/// A plugin turns the build red with no exit code.
pub(super) fn misses_a_gate(line: &str) -> bool {
    let gate = regex!(concat!(
        r"^\[[^\]]+\] .*(?:overall result is|Setting build result to) (?:FAIL|UNSTABLE|WARNING)",
        r"|^Build step '.*' changed build result to ",
    ));
    (line.starts_with('[') || line.starts_with("Build step '"))
        && gate.is_match(line)
        && !line.contains(" test result")
}
