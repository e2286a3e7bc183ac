//! What each provider's records and logs are taken to mean.

use serde_json::{Value, json};

use super::stand_in::*;
use super::*;
use crate::providers::JobResult::{self, *};

fn results(build: &Build) -> Vec<JobResult> {
    build.jobs.iter().map(|job| job.result).collect()
}

#[tokio::test]
async fn each_provider_gives_the_commit_the_job_and_its_log_with_a_token_and_without() {
    let ci = OtherCi::start();
    for provider in PROVIDERS {
        let url = ci.failed_build(provider, HEAD, "1 failed").url;
        for providers in [anonymous(&ci), with_tokens(&ci)] {
            let build = build(&providers, &url).await.expect(provider);
            let address = providers.recognise(&url).unwrap();
            assert_eq!(
                (address.provider, build.commits[0].as_str()),
                (provider, HEAD)
            );
            assert_eq!(results(&build), [Failed], "{provider}");
            assert_eq!(address.job.as_ref(), Some(&build.jobs[0].id));
            assert!(build.jobs[0].finished_at.is_some(), "{provider}");
            assert!(
                log(&providers, &url)
                    .await
                    .expect(provider)
                    .contains("1 failed")
            );
            match reports(&providers, &url).await {
                Err(ProviderError::NeedsAToken(_)) => assert!(!providers.setup().tokens[0].2),
                listed => assert!(listed.expect(provider).is_empty()),
            }
            assert!(!format!("{providers:?} {address:?} {build:?}").contains("secret"));
        }
    }
}

#[tokio::test]
async fn a_build_is_asked_for_once_until_the_handle_is_fresh() {
    let ci = OtherCi::start();
    let (providers, url) = (anonymous(&ci), ci.failed_build("prow", HEAD, "").url);
    let clone = providers.clone();

    futures::try_join!(build(&providers, &url), build(&clone, &url)).unwrap();
    assert_eq!(ci.seen(PROW).len(), 1);

    build(&providers.fresh(), &url).await.unwrap();
    assert_eq!(ci.seen(PROW).len(), 2);
}

#[tokio::test]
async fn prow_loses_a_machine_only_where_the_cluster_took_it_or_gave_none() {
    let ci = OtherCi::start();
    let url = ci.failed_build("prow", HEAD, "").url;
    ci.on(
        format!("{PROW}/finished.json"),
        Reply::json(json!({"result": "SUCCESS"})),
    );
    for (state, description, expected) in [
        ("error", "Job pod was evicted by the cluster.", Lost),
        ("error", "Pod got deleted unexpectedly", Lost),
        ("error", "Job pod was OOM killed by the cluster.", Failed),
        ("error", "Pod pending timeout.", Lost),
        ("aborted", "Pod running timeout.", TimedOut),
        ("aborted", "Aborted by trigger plugin.", Cancelled),
        ("pending", "Job triggered.", Passed),
    ] {
        let record = json!({
            "spec": {"refs": {"base_sha": BASE}},
            "status": {"state": state, "description": description},
        });
        ci.on(format!("{PROW}/prowjob.json"), Reply::json(record));
        assert_eq!(
            results(&build(&anonymous(&ci), &url).await.unwrap()),
            [expected],
            "{description}"
        );
    }
}

#[tokio::test]
async fn prow_names_the_base_as_the_commit_only_after_a_merge_and_a_batch_is_not_followed() {
    let ci = OtherCi::start();
    let url = ci.failed_build("prow", HEAD, "").url;
    let mut builds = Vec::new();
    for pulls in 0..3 {
        let refs = json!({"base_sha": BASE, "pulls": vec![json!({"sha": HEAD}); pulls]});
        let record = json!({"spec": {"refs": refs}, "status": {"state": "success"}});
        ci.on(format!("{PROW}/prowjob.json"), Reply::json(record));
        builds.push(
            build(&anonymous(&ci), &url)
                .await
                .map(|its| (its.commits, its.tested_base)),
        );
    }
    assert_eq!(builds.remove(0).unwrap(), (vec![BASE.into()], None));
    assert_eq!(
        builds.remove(0).unwrap(),
        (vec![HEAD.into()], Some(BASE.into()))
    );
    assert_fails(builds.remove(0), "the one commit");
}

#[tokio::test]
async fn a_prow_job_of_several_containers_needs_the_log_of_each() {
    let ci = OtherCi::start();
    let url = ci.failed_build("prow", HEAD, "").url;
    let refs = json!({"base_sha": BASE});
    let pod = json!({"containers": [{"name": "test"}, {"name": "db"}]});
    let record = json!({"spec": {"pod_spec": pod, "refs": refs}, "status": {"state": "failure"}});
    ci.on(format!("{PROW}/prowjob.json"), Reply::json(record));
    ci.on(format!("{PROW}/test-build-log.txt"), Reply::text("one\n"));
    assert!(matches!(
        log(&anonymous(&ci), &url).await,
        Err(ProviderError::Gone)
    ));

    ci.on(format!("{PROW}/db-build-log.txt"), Reply::text("two\n"));
    assert_eq!(log(&anonymous(&ci), &url).await.unwrap(), "one\ntwo\n");
}

fn circleci_job(ci: &OtherCi, outcome: &str, actions: Value) -> String {
    let url = ci.failed_build("circleci", HEAD, "").url;
    let record = json!({"vcs_revision": HEAD, "outcome": outcome, "steps": [{"actions": actions}]});
    ci.on(CIRCLECI, Reply::json(record));
    ci.on(
        CIRCLECI_OUTPUT,
        Reply::json(json!([{"message": "out"}, {"message": "put"}])),
    );
    url
}

#[tokio::test]
async fn circleci_gives_the_failed_actions_of_a_red_job_and_the_commands_of_a_green_one() {
    let ci = OtherCi::start();
    let actions = json!([
        {"name": "Checkout", "output_url": CIRCLECI_OUTPUT, "failed": true},
        {"bash_command": "#!/bin/sh -e\nmake", "output_url": CIRCLECI_OUTPUT},
        {"bash_command": "pytest", "output_url": CIRCLECI_OUTPUT, "timedout": true},
    ]);
    for (outcome, commands, end) in [
        (
            "failed",
            ["Checkout", "pytest"],
            "Exited with code exit status 1\r\n",
        ),
        ("success", ["make", "pytest"], ""),
    ] {
        let url = circleci_job(&ci, outcome, actions.clone());
        let expected =
            commands.map(|its| format!("#!/bin/bash -eo pipefail\n{its}\noutput\n{end}"));
        assert_eq!(log(&anonymous(&ci), &url).await.unwrap(), expected.concat());
    }
}

#[tokio::test]
async fn one_failed_action_of_circleci_that_cannot_be_read_whole_spoils_the_log() {
    let ci = OtherCi::start();
    let whole = json!({"failed": true, "output_url": CIRCLECI_OUTPUT});
    for (other, words) in [
        (json!({"failed": true}), "no longer"),
        (
            json!({"failed": true, "output_url": CIRCLECI_OUTPUT, "truncated": true}),
            "truncated",
        ),
    ] {
        let url = circleci_job(&ci, "failed", json!([whole, other]));
        assert_fails(log(&anonymous(&ci), &url).await, words);
    }
}

#[tokio::test]
async fn a_lost_machine_of_circleci_does_not_excuse_another_that_failed() {
    let ci = OtherCi::start();
    for (failed, expected) in [(None, Lost), (Some(true), Failed)] {
        let actions = json!([{"failed": true, "infrastructure_fail": true}, {"failed": failed}]);
        let url = circleci_job(&ci, "infrastructure_fail", actions);
        assert_eq!(
            results(&build(&anonymous(&ci), &url).await.unwrap()),
            [expected]
        );
    }
}

#[tokio::test]
async fn a_workflow_of_circleci_lists_its_jobs_on_every_page() {
    let ci = OtherCi::start();
    ci.failed_build("circleci", HEAD, "1 failed");
    let listing = format!("https://circleci.com/api/v2/workflow/{UUID}/job");
    let red = json!({"id": uuid(2), "status": "failed", "job_number": 31, "project_slug": "gh/acme/shop"});
    ci.on(
        &listing,
        Reply::json(json!({"items": [red], "next_page_token": "more"})),
    );
    let rest = json!({"items": [{"id": uuid(3), "status": "blocked"}]});
    ci.on(format!("{listing}?page-token=more"), Reply::json(rest));
    let url = format!("https://app.circleci.com/workflow/{UUID}");

    let whole = build(&anonymous(&ci), &url).await.unwrap();
    let one = build(&anonymous(&ci), &format!("{url}/job/{}", uuid(2)))
        .await
        .unwrap();

    assert_eq!(results(&whole), [Failed, NoResult]);
    assert_eq!(whole.commits, [HEAD]);
    assert_eq!(
        whole.jobs[0].rerun_command.join(" "),
        format!("circleci workflow rerun {UUID} --from-failed")
    );
    assert_eq!((results(&one), &one.jobs[0].id), (vec![Failed], &uuid(2)));
}

#[tokio::test]
async fn azure_lists_earlier_attempts_even_if_their_record_is_gone() {
    let ci = OtherCi::start();
    let url = ci.failed_build("azure", HEAD, "the first try").url;
    let attempt = |number: usize| json!({"attempt": number, "timelineId": uuid(number), "recordId": uuid(number)});
    let records = json!([
        {"id": "s", "type": "Stage", "name": "Test", "result": "succeeded"},
        {"id": "p", "parentId": "s", "type": "Phase", "result": "succeeded"},
        {"id": uuid(3), "parentId": "p", "type": "Job", "name": "unit", "result": "succeeded",
         "previousAttempts": [attempt(2), attempt(1)]},
    ]);
    ci.on(
        format!("{AZURE}/timeline"),
        Reply::json(json!({"records": records})),
    );
    let first = json!({"id": uuid(1), "type": "Job", "result": "failed", "log": {"id": 4}});
    ci.on(
        format!("{AZURE}/timeline/{}", uuid(1)),
        Reply::json(json!({"records": [first]})),
    );

    let build = build(&anonymous(&ci), &url).await.unwrap();

    assert_eq!(results(&build), [Failed, Failed, Passed]);
    let retries: Vec<_> = build
        .jobs
        .iter()
        .map(|job| job.retried_in.clone())
        .collect();
    assert_eq!(retries, [Some(uuid(2)), Some(uuid(3)), None]);
    assert!(build.jobs.iter().all(|job| job.name == "Test unit"));
    assert!(
        log(&anonymous(&ci), &url)
            .await
            .unwrap()
            .contains("the first try")
    );
}

#[tokio::test]
async fn azure_believes_only_the_jobs_own_issues_and_lists_a_stage_that_failed_by_itself() {
    let ci = OtherCi::start();
    let url = ci.failed_build("azure", HEAD, "").url;
    let lost = json!([{"message": "We stopped hearing from agent 3."}]);
    let slow = json!([{"message": "The job ran longer than the maximum time of 60 minutes."}]);
    let records = json!([
        {"id": "a", "type": "Job", "result": "failed", "issues": lost},
        {"id": "b", "type": "Job", "result": "failed"},
        {"id": "b1", "parentId": "b", "type": "Task", "result": "failed", "issues": lost},
        {"id": "c", "type": "Job", "result": "failed", "issues": lost},
        {"id": "c1", "parentId": "c", "type": "Task", "result": "failed"},
        {"id": "d", "type": "Job", "result": "canceled", "issues": slow},
        {"id": "e", "type": "Job", "result": "succeededWithIssues"},
        {"id": "f", "type": "Job", "result": null},
        {"id": "g", "type": "Stage", "result": "failed"},
    ]);
    ci.on(
        format!("{AZURE}/timeline"),
        Reply::json(json!({"records": records})),
    );

    let build = build(&anonymous(&ci), &url).await.unwrap();

    assert_eq!(
        results(&build),
        [Lost, Failed, Failed, TimedOut, NoResult, Unfinished, Failed]
    );
}

#[tokio::test]
async fn buildkite_tells_a_lost_agent_from_a_kill_and_a_timeout() {
    let ci = OtherCi::start();
    let url = ci.failed_build("buildkite", HEAD, "").url;
    let mut jobs = json!([
        {"type": "trigger", "state": "failed"},
        {"state": "failed", "exit_status": -1, "retried_in_job_id": uuid(2)},
        {"state": "failed", "exit_status": -1, "signal": "SIGKILL"},
        {"state": "failed", "exit_status": -1, "signal_reason": "process_run_error"},
        {"state": "timed_out", "exit_status": -1},
        {"state": "failed", "exit_status": 1, "soft_failed": true},
        {"state": "passed", "name": "unit", "parallel_group_index": 2},
    ]);
    for (at, job) in jobs.as_array_mut().unwrap().iter_mut().enumerate() {
        job["id"] = uuid(at).into();
    }
    ci.on(
        format!("{BUILDKITE_API}?include_retried_jobs=true"),
        Reply::json(json!({"commit": HEAD, "jobs": jobs})),
    );

    let build = build(&with_tokens(&ci), &url).await.unwrap();

    assert_eq!(
        results(&build),
        [Failed, Lost, Failed, Failed, TimedOut, NoResult, Passed]
    );
    assert_eq!(build.jobs[1].retried_in, Some(uuid(2)));
    assert_eq!(build.jobs[6].name, "unit (2)");
    assert!(matches!(
        log(&with_tokens(&ci), &url).await,
        Err(ProviderError::Gone)
    ));
}

#[tokio::test]
async fn a_jenkins_build_that_still_runs_has_no_result_yet() {
    let ci = OtherCi::start();
    let url = ci.failed_build("jenkins", HEAD, "").url;
    for (result, building, expected) in [
        ("FAILURE", true, Unfinished),
        ("UNSTABLE", false, Failed),
        ("ABORTED", false, Cancelled),
    ] {
        let actions = json!([{"revision": {"pullHash": HEAD, "baseHash": BASE}}]);
        let record = json!({"result": result, "building": building, "actions": actions});
        ci.on(format!("{JENKINS}/api/json"), Reply::json(record));
        let build = build(&anonymous(&ci), &url).await.unwrap();
        assert_eq!(
            (results(&build), build.tested_base.as_deref()),
            (vec![expected], Some(BASE))
        );
    }
}
