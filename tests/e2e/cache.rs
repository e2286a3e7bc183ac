//! The cache saves requests, and never changes a verdict.

use std::path::PathBuf;
use std::{fs, thread};

use crate::stories::*;
use crate::support::server::TOKEN;
use crate::support::{Fault, Product, Server, pass};

fn folder(product: &Product) -> PathBuf {
    product.home().join("cache/ci-flake-classifier")
}

fn files(product: &Product) -> Vec<PathBuf> {
    let files: Vec<_> = fs::read_dir(folder(product))
        .expect("there is a cache")
        .flatten()
        .map(|entry| entry.path())
        .collect();
    assert!(!files.is_empty());
    files
}

#[test]
fn a_warm_cache_saves_the_downloads_and_changes_nothing_else() {
    let server = Server::start(buried_flake());
    let product = Product::new(&server);
    let cold = product.run(["7"]).report();
    server.take_exchanges();

    assert_eq!(product.run(["7"]).report(), cold);
    assert_eq!(server.take_downloads(), 0);
    assert_eq!(product.run(["7", "--no-cache"]).report(), cold);
    assert_eq!(server.take_downloads(), 1 + 15);
}

#[test]
fn a_warm_cache_does_not_hide_a_rerun_made_since() {
    let mut world = pull_with([wrong_total()]);
    let elsewhere = world.pull(1).push(600).ci([wrong_total()]).id();
    let server = Server::start(world);
    let product = Product::new(&server);
    assert_eq!(product.run(["7"]).report().verdict("unit"), REAL);

    server.with_world(|world| world.run(elsewhere).rerun([pass("unit")]).at(5).id());

    assert_eq!(product.run(["7"]).report().verdict("unit"), FLAKY);
}

#[test]
fn an_unchanged_listing_is_revalidated_and_not_sent_again() {
    let server = Server::start(pull_with([wrong_total()]));
    let product = Product::new(&server);
    // The listing's address changes on the hour, which can fall between two of these runs but not between both pairs.
    for _ in 0..3 {
        product.run(["7"]).success();
    }

    assert!(
        server
            .take_exchanges()
            .iter()
            .any(|exchange| exchange.status == 304)
    );
}

#[test]
fn a_long_listing_is_refreshed_from_its_first_page_and_shows_a_rerun_of_an_old_run() {
    let mut world = pull_with([wrong_total()]);
    let old = world.pull(1).push(600).ci([wrong_total()]).id();
    for minutes_ago in 100..350 {
        world.commit(minutes_ago).ci([pass("unit")]);
    }
    let server = Server::start(world);
    let product = Product::new(&server);
    assert_eq!(product.run(["7"]).report().verdict("unit"), REAL);
    server.take_exchanges();

    server.with_world(|world| world.run(old).rerun([pass("unit")]).at(5).id());
    server.with_world(|world| world.commit(3).ci([pass("unit")]).id());
    let refreshed = product.run(["7"]).report();

    assert_eq!(refreshed.verdict("unit"), FLAKY);
    let pages: Vec<String> = server
        .take_api_requests()
        .iter()
        .filter_map(|request| request.parameter("page"))
        .collect();
    assert_eq!(pages, ["1"]);
    assert_eq!(refreshed, product.run(["7", "--no-cache"]).report());
}

#[test]
fn a_fault_is_not_remembered() {
    let server = Server::start(pull_with_known_flake());
    let product = Product::new(&server);
    server.inject(Fault::Forbidden.on_path("/logs"));
    server.inject(Fault::FieldForbidden("checkRuns").on_body("nodes(ids"));
    assert_eq!(product.run(["7"]).report().verdict("unit"), UNKNOWN);

    server.clear_faults();

    assert_eq!(
        product.run(["7"]).report(),
        product.run(["7", "--no-cache"]).report()
    );
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let server = Server::start(pull_with_known_flake());
    let product = Product::new(&server);
    let cold = product.run(["7"]).report();
    let damages: [fn(String) -> Vec<u8>; 3] = [
        |text| text.as_bytes()[..text.len() / 2].to_vec(),
        |_| vec![0xff; 64],
        |text| text.replace("test_total", "test_other").into_bytes(),
    ];

    for damage in damages {
        for file in files(&product) {
            fs::write(&file, damage(fs::read_to_string(&file).unwrap_or_default())).unwrap();
        }
        assert_eq!(product.run(["7"]).report(), cold);
    }

    server.take_exchanges();
    product.run(["7"]).success();
    assert_eq!(server.take_downloads(), 0);
}

#[test]
fn a_file_in_place_of_the_cache_only_switches_it_off() {
    let server = Server::start(pull_with_known_flake());
    let product = Product::new(&server);
    fs::write(folder(&product), "in the way").unwrap();

    assert_eq!(product.run(["7"]).report().verdict("unit"), FLAKY);
}

#[test]
fn several_processes_fill_one_cache_at_once() {
    let server = Server::start(buried_flake());
    let product = Product::new(&server);
    let alone = product.run(["7", "--no-cache"]).report();

    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(product.run(["7"]).report(), alone));
        }
    });

    server.take_exchanges();
    assert_eq!(product.run(["7"]).report(), alone);
    assert_eq!(server.take_downloads(), 0);
}

#[test]
fn the_cache_holds_no_token_and_no_signed_address() {
    let server = Server::start(pull_with_known_flake());
    let product = Product::new(&server);

    product.run(["7"]).success();

    for file in files(&product) {
        let text = fs::read_to_string(file).unwrap();
        assert!(!text.contains(TOKEN) && !text.contains("sig="), "{text}");
    }
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_cache() {
    use std::os::unix::fs::PermissionsExt;
    let server = Server::start(pull_with_known_flake());
    let product = Product::new(&server);

    product.run(["7"]).success();

    for path in files(&product).into_iter().chain([folder(&product)]) {
        assert_eq!(
            fs::metadata(&path).unwrap().permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
    }
}
