//! What holds in every world, through the real collector. `worlds` tells random stories, and a
//! failure prints the story that broke.

mod worlds;

use std::collections::BTreeSet;

use crate::ledger_stories::{LEDGER, sync};
use crate::support::server::{Request, Rule};
use crate::support::{Fault, Outcome, Product, Report, Server};
use worlds::{Dice, Story};

const WORLDS: u64 = 36;
const LOGS_LOST_A_WORLD: usize = 2;

/// A story that is being served.
struct Served {
    story: Story,
    server: Server,
    product: Product,
}

impl Served {
    fn all() -> impl Iterator<Item = Self> {
        (0..WORLDS).map(|seed| Self::new(Story::random(seed)))
    }

    fn new(story: Story) -> Self {
        let server = Server::start(story.world());
        let product = Product::new(&server);
        if story.has_a_ledger() {
            sync(&product);
        }
        Self {
            story,
            server,
            product,
        }
    }

    /// With the requests that it took, in order of arrival.
    fn classify(&self, flags: &[&str]) -> (Outcome, Vec<Request>) {
        let mut arguments = [&["7"], flags].concat();
        if self.story.has_a_ledger() {
            arguments.extend(["--ledger", LEDGER]);
        }
        self.server.take_exchanges();
        let outcome = self.product.run(arguments);
        let exchanges = self.server.take_exchanges().into_iter();
        (
            outcome,
            exchanges.map(|exchange| exchange.request).collect(),
        )
    }
}

fn green_checks(report: &Report) -> BTreeSet<&str> {
    let names = report.each("classifications", "check_name").into_iter();
    names
        .filter(|name| {
            ["flaky ", "suspected_flaky "]
                .iter()
                .any(|class| report.verdict(name).starts_with(class))
        })
        .collect()
}

fn is_green(report: &Report) -> bool {
    report["status"] == "passing" || report["status"] == "not_blocking"
}

#[test]
fn the_worlds_reach_every_rule_that_can_clear_and_every_status_of_a_red_head() {
    let (mut clearing, mut others, mut statuses) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for served in Served::all() {
        let report = served.classify(&[]).0.report();
        statuses.extend(report["status"].as_str().map(str::to_owned));
        let green = green_checks(&report);
        for name in report.each("classifications", "check_name") {
            let rules = if green.contains(name) {
                &mut clearing
            } else {
                &mut others
            };
            rules.extend(report.check(name)["rule"].as_str().map(str::to_owned));
        }
    }

    assert_eq!(
        Vec::from_iter(clearing),
        [
            "follower",
            "infrastructure",
            "known_flake",
            "name_recurrence",
            "passed_here",
            "quarantined",
            "recorded_flake",
            "symptom"
        ]
    );
    for rule in ["held", "genuine", "broken_base", "follower"] {
        assert!(others.contains(rule), "{rule} is not among {others:?}");
    }
    assert_eq!(
        Vec::from_iter(statuses),
        ["blocking", "not_blocking", "unverified"]
    );
}

/// A log is downloaded as soon as the reply with its address arrives, so this shows their order.
fn downloads(requests: &[Request]) -> Vec<&str> {
    let paths = requests.iter().map(Request::without_query);
    paths.filter(|path| path.starts_with("/logs/")).collect()
}

#[test]
fn neither_the_order_of_replies_nor_the_cache_changes_a_report() {
    let mut reordered = 0;
    for served in Served::all() {
        let classify = |shuffle, flags| {
            served.server.shuffle_replies(Some(shuffle));
            let (outcome, requests) = served.classify(flags);
            (outcome.report(), requests)
        };

        let (uncached, first_order) = classify(1, &["--no-cache"]);
        let (cold, second_order) = classify(2, &[]);
        let (warm, _) = classify(3, &[]);

        assert_eq!(cold, uncached, "{:#?}", served.story);
        assert_eq!(warm, uncached, "{:#?}", served.story);
        reordered += u64::from(downloads(&first_order) != downloads(&second_order));
    }
    assert!(
        reordered >= WORLDS / 3,
        "only {reordered} worlds had another order"
    );
}

/// A kind of request that fails for good, by what its path or its query holds.
#[derive(Debug, Clone, PartialEq)]
enum Loss {
    Path(String),
    Query(&'static str),
    /// The rest of the query is answered.
    Field(&'static str),
}

impl Loss {
    fn kinds() -> Vec<Self> {
        let paths = ["/logs", "/git/trees/", "/files", "/runs?"];
        let queries = [
            "go.mod",
            "conclusions: [FAILURE]}",
            "checkName:",
            "history(",
            "headRefName: ",
        ];
        let fields = ["annotations", "files", "checkSuites", "contexts"];
        let paths = paths.map(|part| Self::Path(part.to_owned()));
        [
            &paths[..],
            &queries.map(Self::Query),
            &fields.map(Self::Field),
        ]
        .concat()
    }

    /// A few of the logs that were read, each alone.
    fn single_logs(requests: &[Request], seed: u64) -> Vec<Self> {
        let paths: BTreeSet<&str> = requests.iter().map(Request::without_query).collect();
        let mut logs: Vec<&str> = paths
            .into_iter()
            .filter(|path| path.ends_with("/logs"))
            .collect();
        let mut dice = Dice::new(seed);
        while logs.len() > LOGS_LOST_A_WORLD {
            logs.remove(dice.below(logs.len()));
        }
        logs.into_iter()
            .map(|path| Self::Path(path.to_owned()))
            .collect()
    }

    fn strikes(&self, request: &Request) -> bool {
        match self {
            Self::Path(part) => request.path.contains(part),
            Self::Query(part) | Self::Field(part) => request.body.contains(part),
        }
    }

    /// A refusal, since that is not tried again.
    fn rule(&self) -> Rule {
        match self {
            Self::Path(part) => Fault::Forbidden.on_path(part),
            Self::Query(part) => Fault::Forbidden.on_body(part),
            Self::Field(name) => Fault::FieldForbidden(name).always(),
        }
    }
}

#[test]
fn a_request_that_fails_for_good_turns_nothing_green() {
    let mut untried = Loss::kinds();
    for served in Served::all() {
        let (outcome, requests) = served.classify(&["--no-cache"]);
        let whole = outcome.report();
        let checks = whole.each("classifications", "check_name");
        if is_green(&whole) && green_checks(&whole).len() == checks.len() {
            continue;
        }
        let mut losses = [
            Loss::kinds(),
            Loss::single_logs(&requests, served.story.seed),
        ]
        .concat();
        losses.retain(|loss| requests.iter().any(|request| loss.strikes(request)));
        untried.retain(|kind| !losses.contains(kind));
        for loss in losses {
            served.server.clear_faults();
            served.server.inject(loss.rule());

            let (outcome, _) = served.classify(&["--no-cache"]);

            if outcome.code == Some(2) {
                assert!(!outcome.error().is_empty());
                continue;
            }
            let partial = outcome.report();
            assert!(
                green_checks(&partial).is_subset(&green_checks(&whole))
                    && (is_green(&whole) || !is_green(&partial)),
                "without {loss:?} in {:#?}\nthis: {whole:?}\nbecame this: {partial:?}",
                served.story
            );
        }
    }
    assert_eq!(untried, []);
}
