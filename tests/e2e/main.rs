//! The real binary, run against a GitHub of our own on the loopback interface. There is a module for each topic.

mod stories;
#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod configuration;
mod counter_signals;
mod external_checks;
mod faults;
mod followers;
mod history;
mod independence;
mod inspect;
mod loopback;
mod output;
mod status;
mod targets;
mod test_reports;
mod verdict_table;
