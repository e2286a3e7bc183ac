//! The real binary, run against a GitHub of our own on the loopback interface. There is a module for each topic.

mod stories;
#[path = "../support/mod.rs"]
mod support;

#[cfg(unix)]
mod action;
mod architecture;
mod bad_input;
mod base_branch;
mod budget;
mod cache;
mod ci_states;
mod configuration;
mod counter_signals;
mod doctor;
mod explaining;
mod external_checks;
mod fault_sweep;
mod faults;
mod followers;
mod history;
mod independence;
mod inspect;
mod ledger_files;
mod ledger_flips;
mod ledger_stories;
mod ledger_sync;
mod ledger_verdicts;
mod library;
mod loopback;
mod manuals;
mod network;
mod old_formats;
mod output;
mod permissions;
mod publish_comment;
mod publish_rerun;
mod publishing_flakes;
mod quarantine;
mod quarantine_pull;
mod repeat;
mod run_and_commit;
mod status;
mod stored_evidence;
mod targets;
mod test_reports;
mod triage;
mod verdict_table;
mod waiting;
mod whole_job;
