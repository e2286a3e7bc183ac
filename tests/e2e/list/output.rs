use unicode_width::UnicodeWidthStr;

use super::busy_repository;
use crate::stories::*;
use crate::support::{Fault, Product, Server, World};

fn shown(world: World, arguments: &[&str]) -> [String; 2] {
    let server = Server::start(world);
    let product = Product::new(&server);
    ["text", "markdown"].map(|format| {
        let arguments = [&["list", "--format", format], arguments].concat();
        product.run(arguments).success()
    })
}

#[test]
fn the_list_reads_well() {
    let mut world = busy_repository();
    let title = "Round the tax of each line before the total is worked out, as the law asks";
    world
        .pull(8)
        .title(title)
        .author("a-rather-long-login-name");
    world.pull(10).title("支払いを再試行する").author("mei");

    let [text, markdown] = shown(world, &["1", "7", "8", "9", "10", "11", "12", "999"]);

    insta::assert_snapshot!("as_text", text);
    insta::assert_snapshot!("as_markdown", markdown);
}

#[test]
fn a_title_and_an_author_stay_text() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let title = format!(
        "\x1b[2J##[error] @all | `x`\n::stop:: {token} {}",
        "漢".repeat(99)
    );
    let mut world = pull_with([wrong_total()]);
    world.pull(7).title(&title).author("@team\u{202e}");

    let [text, markdown] = shown(world, &[]);

    assert!(text.lines().all(|line| line.width() <= 80), "{text}");
    for shown in [&text, &markdown] {
        for danger in ["\x1b", "##[", "\n::", "\u{202e}", &token] {
            assert!(!shown.contains(danger), "{danger:?} in {shown}");
        }
    }
    assert!(
        markdown.contains(r"@all \| `x`") && markdown.contains("| `@team"),
        "{markdown}"
    );
}

#[test]
fn an_empty_or_a_cut_list_says_so() {
    for (world, arguments, words) in [
        (green_base(), &[][..], "has no open pull request\n"),
        (busy_repository(), &["--label", "x"], "request that matches"),
        (busy_repository(), &["--limit", "1"], "There are more."),
    ] {
        for shown in shown(world, arguments) {
            assert!(shown.contains(words), "{shown}");
        }
    }
}

#[test]
fn a_verdict_with_a_gap_gets_no_tick() {
    let server = Server::start(pull_with_known_flake());
    server.inject(Fault::Forbidden.on_body("annotations("));
    let product = Product::new(&server);

    let text = product.run(["list", "7", "--format", "text"]).success();
    let list = product.run(["list", "7"]).report();

    assert!(!text.contains('✓') && text.contains("flaky†"), "{text}");
    assert!(
        list.each("gaps", "what").concat().contains("for #7"),
        "{list:?}"
    );
}

#[test]
fn the_schema_describes_every_field() {
    let server = Server::start(pull_with([wrong_total()]));
    let product = Product::new(&server);

    let list = product.run(["list", "999"]).json();
    let schema = product.run(["schema", "list"]).json();

    let keys = |value: &serde_json::Value| {
        value
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(keys(&list), keys(&schema["properties"]));
    let of_a_pull = &schema["$defs"]["ListedPull"]["properties"];
    assert_eq!(keys(&list["pulls"][0]), keys(of_a_pull));
}
