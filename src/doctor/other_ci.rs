//! What the environment holds for other CI systems. None of them is asked.

use crate::providers::Providers;
use crate::report::Diagnosis;

const NAME: &str = "other CI";

pub(super) fn examine() -> Diagnosis {
    let setup = Providers::from_environment().setup();
    let (mut set, mut unset) = (Vec::new(), Vec::new());
    for (title, variables, is_set) in setup.tokens {
        if is_set {
            set.push(title);
        } else {
            unset.push(format!("{title} ({variables})"));
        }
    }
    let tokens = match (set.join(", "), unset.join(", ")) {
        (set, unset) if set.is_empty() => format!("no token is set for {unset}"),
        (set, unset) if unset.is_empty() => format!("a token is set for {set}"),
        (set, unset) => format!("a token is set for {set}; none for {unset}"),
    };
    let detail = match setup.jenkins {
        Some(root) => format!("{tokens}; the Jenkins at {root} is trusted"),
        None => format!("{tokens}; no Jenkins is trusted (JENKINS_URL)"),
    };
    if setup.unusable.is_empty() {
        return Diagnosis::ok(NAME, detail);
    }
    let variables = setup.unusable.join(" and ");
    let fix = format!("Set {variables} to a whole address that starts with https://.");
    Diagnosis::failed(NAME, detail, fix).into_warning()
}
