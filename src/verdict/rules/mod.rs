//! The verdict table, a file for each row. To add a signal, write its file and put it in [`RULES`].

mod broken_base;
mod broken_everywhere;
mod build_error;
mod external;
mod genuine;
mod infrastructure;
mod known_flake;
mod name_recurrence;
mod passed_here;
mod quarantined;
mod recorded_flake;
mod symptom;
mod unreadable;

use super::case::Trial;
use super::ruling::Ruling;
pub(super) use name_recurrence::context as recurrence_of_names;

/// The first that gives a ruling decides.
const RULES: &[fn(&Trial) -> Option<Ruling>] = &[
    build_error::rule,
    passed_here::rule,
    external::rule,
    infrastructure::rule,
    broken_base::rule,
    quarantined::rule,
    recorded_flake::rule,
    known_flake::rule,
    name_recurrence::rule,
    symptom::rule,
    genuine::rule,
];

pub(super) fn rule_on(trial: &Trial) -> Ruling {
    RULES
        .iter()
        .find_map(|rule| rule(trial))
        .unwrap_or_else(|| unreadable::ruling(trial))
}
