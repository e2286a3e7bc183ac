//! Says whether a red pull request is the author's fault.

pub mod cli;
mod collect;
mod demo;
mod disk;
mod doctor;
mod extract;
mod github;
mod ledger;
mod publish;
mod quarantine;
mod render;
mod repeat;
pub mod report;
mod repository;
mod reproduce;
mod snapshot;
mod statistics;
mod text;
mod verdict;
