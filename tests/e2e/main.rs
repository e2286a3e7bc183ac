//! The real binary, run against a GitHub of our own on the loopback interface. There is a module for each topic.

mod other_ci_history;
mod stories;
#[path = "../support/mod.rs"]
mod support;

#[cfg(unix)]
mod action;
mod agents;
mod approvals;
mod architecture;
mod backtest;
mod bad_input;
mod base_branch;
mod branches;
mod budget;
mod cache;
mod cancelled_in_queue;
mod cancelled_legs;
mod certainty;
mod changed_lines;
mod ci_ran;
mod ci_states;
mod comment_reruns;
mod commits;
mod configuration;
mod conflicts;
mod counter_signals;
mod credentials;
mod culprits;
mod descriptions;
mod doctor;
mod explaining;
mod external_checks;
mod fault_sweep;
mod faults;
mod followers;
mod history;
mod holding;
mod independence;
mod inspect;
mod invariants;
mod ledger_busy;
mod ledger_costs;
mod ledger_files;
mod ledger_flips;
mod ledger_stories;
mod ledger_sync;
mod ledger_verdicts;
mod library;
mod list;
mod loopback;
mod manual_runs;
mod manuals;
#[cfg(unix)]
mod mute;
#[cfg(unix)]
mod mute_refusals;
#[cfg(unix)]
mod mute_runners;
mod network;
mod null_sweep;
mod odd_replies;
mod old_formats;
mod output;
#[cfg(unix)]
mod own_workflows;
mod passes;
mod permissions;
mod provider_records;
mod providers;
mod publish_comment;
mod publish_rerun;
mod publishing_flakes;
mod quarantine;
mod quarantine_pull;
mod quarantine_release;
mod reach;
mod repeat;
mod reporters;
mod reproducing;
mod required_checks;
mod run_and_commit;
mod status;
mod stored_evidence;
mod targets;
mod test_reports;
mod triage;
mod verdict_table;
mod waiting;
mod whole_job;
