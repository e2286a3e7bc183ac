//! Reads each provider from servers of our own on the loopback interface.

mod addresses;
mod builds;
mod faults;
#[allow(dead_code)]
#[path = "../../../tests/support/providers.rs"]
mod stand_in;
mod test_reports;
mod tokens;

use super::hosts::Hosts;
use super::{Build, ProviderError, Providers};
use stand_in::{OtherCi, TOKENS};

const HEAD: &str = "1111111111111111111111111111111111111111";
const BASE: &str = "2222222222222222222222222222222222222222";

fn uuid(number: usize) -> String {
    format!("0190aaaa-bbbb-4ccc-8ddd-{number:012}")
}

/// `more` is set on top of the variables that point at `ci`.
fn providers_with(ci: &OtherCi, more: &[(&str, &str)]) -> Providers {
    let ours = ci
        .variables
        .iter()
        .map(|(name, value)| (*name, value.as_str()));
    let variables: Vec<(&str, &str)> = more.iter().copied().chain(ours).collect();
    let hosts = Hosts::read(&|wanted| {
        let found = variables.iter().find(|(name, _)| *name == wanted);
        found.map(|(_, value)| value.to_string())
    });
    Providers::new(&super::PROVIDERS, hosts)
}

fn anonymous(ci: &OtherCi) -> Providers {
    providers_with(ci, &[])
}

fn with_tokens(ci: &OtherCi) -> Providers {
    providers_with(ci, &TOKENS)
}

async fn build(providers: &Providers, url: &str) -> Result<Build, ProviderError> {
    let address = providers.recognise(url).expect("the address is recognised");
    Ok(Build::clone(&*providers.build(&address).await?))
}

/// The log of the build's first job, with a limit of one megabyte.
async fn log(providers: &Providers, url: &str) -> Result<String, ProviderError> {
    let address = providers.recognise(url).expect("the address is recognised");
    let job = &providers.build(&address).await?.jobs[0];
    let bytes = providers.read_log(&address, job, 1, Vec::new, Vec::extend_from_slice);
    Ok(String::from_utf8(bytes.await?).expect("the log is text"))
}

/// The reports of the build's first job.
async fn reports(providers: &Providers, url: &str) -> Result<Vec<String>, ProviderError> {
    let address = providers.recognise(url).expect("the address is recognised");
    let job = &providers.build(&address).await?.jobs[0];
    let reports = providers.test_reports(&address, job).await?.into_iter();
    Ok(reports
        .map(|its| String::from_utf8(its).expect("a report is text"))
        .collect())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, ProviderError>, words: &str) {
    let error = outcome.expect_err(words).to_string();
    assert!(
        error.contains(words) && !error.contains("secret"),
        "{error}"
    );
}
