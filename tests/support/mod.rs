//! A GitHub of our own on the loopback interface, and the real binary pointed at it.
//!
//! A test tells a story in a [`World`], a [`Server`] serves that over HTTP, and a [`Product`] runs against the server.

// The tests and the benchmarks each include this module, and each uses only a part of it.
#![allow(dead_code, unused_imports)]

pub mod log;
mod product;
pub mod providers;
pub mod server;
pub mod world;

pub use product::{Outcome, Product, Report, classify};
pub use server::{Fault, Port, Server};
pub use world::{
    World, cancelled, cancelled_after, fail, pass, pass_with, reporter, running, skipped,
};
