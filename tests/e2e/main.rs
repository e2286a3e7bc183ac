//! The real binary, run against a GitHub of our own on the loopback interface. There is a module for each topic.

#[path = "../support/mod.rs"]
mod support;

mod inspect;
