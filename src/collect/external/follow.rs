//! The subject's failing checks, read at their providers. Each that could be followed moves, with all
//! its tries, from its statuses or its app's suite to a run of its pipeline.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::runs::{self, Place, Posted};
use crate::collect::Remote;
use crate::collect::job_reader::Reports;
use crate::providers::Providers;
use crate::report::Gap;
use crate::snapshot::{Branch, JobKey, Log, Run, RunKey, Snapshot, Source};
use crate::verdict::failing_jobs;

/// Gives the names of the apps whose checks were followed.
pub(super) async fn failing_checks(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
) -> BTreeSet<String> {
    let providers = remote.jobs.providers();
    let place = place_of(snapshot);
    let mut failing: BTreeMap<RunKey, BTreeSet<String>> = BTreeMap::new();
    let mut standing: BTreeSet<JobKey> = BTreeSet::new();
    for (run, job) in failing_jobs(snapshot) {
        let is_outside = matches!(run.source, Source::Statuses | Source::App(_));
        if is_outside
            && run.head_sha == place.commit
            && let Some(posted) = Posted::of(job, &place, providers)
        {
            failing
                .entry(run.key.clone())
                .or_default()
                .insert(job.name.clone());
            standing.insert(posted.job.key);
        }
    }
    let mut tries = Vec::new();
    for (key, names) in &failing {
        let posted = snapshot
            .run(key)
            .map(|run| tries_in(run, names, &place, providers));
        tries.extend(posted.into_iter().flatten());
    }
    for Posted { job, .. } in &mut tries {
        job.attempt = standing.contains(&job.key).then_some(1);
    }
    let mut tries = runs::one_for_each_try(tries);
    let gaps = &mut snapshot.subject.gaps;
    let unfollowed = read_red_tries(remote, &mut tries, &standing, gaps).await;
    tries.retain(|its| !unfollowed.contains_key(&its.job.name));

    let (mut apps, mut are_all_listed) = (BTreeSet::new(), true);
    for (key, names) in failing {
        let Some(run) = snapshot.run_mut(&key) else {
            continue;
        };
        are_all_listed &= names.iter().all(|name| run.lists_all_tries_of(name));
        if let Source::App(app) = &run.source {
            apps.insert(app.clone());
        }
        run.jobs.retain_mut(|job| {
            let Some(posted) =
                Posted::of(job, &place, providers).filter(|_| names.contains(&job.name))
            else {
                return true;
            };
            job.outside = posted.job.outside;
            if let Some(outside) = &mut job.outside {
                outside.why_unread = unfollowed.get(&job.name).cloned();
            }
            unfollowed.contains_key(&job.name)
        });
    }
    for mut run in runs::runs_of(&place, tries) {
        let latest = run.attempt();
        for job in &mut run.jobs {
            // What GitHub shows as red stands, whatever was posted in the same second.
            job.attempt = standing.contains(&job.key).then_some(latest);
        }
        run.listed.everything = are_all_listed;
        snapshot.subject.add_run(run);
    }
    for (name, why) in unfollowed {
        snapshot
            .subject
            .gaps
            .push(Gap::new(format!("log of {name}"), why));
    }
    snapshot.sort();
    apps
}

fn place_of(snapshot: &Snapshot) -> Place {
    let subject = &snapshot.subject;
    let base = || Branch::here(&subject.base_branch);
    Place {
        commit: subject.head.clone(),
        branch: subject.branch.clone().or_else(|| Some(base())),
        is_of_a_pull: subject.pull().is_some(),
        contained_base: None,
    }
}

fn tries_in(
    run: &Run,
    names: &BTreeSet<String>,
    place: &Place,
    providers: &Providers,
) -> Vec<Posted> {
    let jobs = run.jobs.iter();
    jobs.filter(|job| names.contains(&job.name))
        .filter_map(|job| Posted::of(job, place, providers))
        .collect()
}

/// Gives, by their names, why some of the `standing` checks could not be followed.
async fn read_red_tries(
    remote: &Remote<'_>,
    tries: &mut [Posted],
    standing: &BTreeSet<JobKey>,
    gaps: &mut Vec<Gap>,
) -> BTreeMap<String, String> {
    let jobs = tries.iter_mut().map(|its| &mut its.job);
    let red: Vec<_> = jobs.filter(|job| job.outcome.is_red()).collect();
    let tasks = red
        .iter()
        .map(|job| tokio::spawn(remote.jobs.clone().follow((**job).clone(), Reports::Always)));
    let readings = join_all(tasks).await;
    let mut unfollowed = BTreeMap::new();
    for (job, reading) in red.into_iter().zip(readings) {
        match reading.unwrap_or_else(|_| Err("the reader failed on it".to_owned())) {
            Ok(reading) => {
                let gap = reading.gap().filter(|gap| !gaps.contains(gap));
                gaps.extend(gap.cloned());
                reading.give_to(job);
            }
            Err(why) if standing.contains(&job.key) => {
                unfollowed.insert(job.name.clone(), why);
            }
            Err(why) => job.log = Log::Unreadable(why),
        }
    }
    unfollowed
}
