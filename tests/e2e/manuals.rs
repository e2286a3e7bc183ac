//! Completions and manual pages follow the definition of the commands.

use crate::support::Product;

#[test]
fn every_shell_completes_commands_and_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Product::offline().run(["completions", shell]).success();

        assert!(
            script.contains("inspect") && script.contains("exit-status"),
            "{shell}: {script}"
        );
    }
}

#[test]
fn bash_has_a_case_for_every_subcommand_that_it_recognises() {
    let script = Product::offline().run(["completions", "bash"]).success();
    let lines: Vec<&str> = script.lines().map(str::trim).collect();

    let states: Vec<&str> = lines
        .iter()
        .filter_map(|line| line.strip_prefix("cmd=\"")?.strip_suffix('"'))
        .collect();

    assert!(states.iter().any(|state| state.ends_with("install")));
    for state in states.iter().filter(|state| !state.is_empty()) {
        assert!(
            lines.contains(&format!("{state})").as_str()),
            "no case for {state}"
        );
    }
}

#[test]
fn an_unknown_shell_is_told_the_known_ones() {
    assert!(
        Product::offline()
            .run(["completions", "csh"])
            .error()
            .contains("zsh")
    );
}

#[test]
fn the_main_page_goes_to_stdout() {
    let page = Product::offline().run(["man"]).success();

    assert!(
        page.contains(".TH ci-flake-classifier 1") && page.contains(r"\-\-exit\-status"),
        "{page}"
    );
}

#[test]
fn a_folder_gets_a_page_for_every_command() {
    let product = Product::offline();

    let written = product.run(["man", "--out", "share/man1"]).json();

    assert_eq!(
        written["written"].as_array().unwrap().len(),
        product.path("share/man1").read_dir().unwrap().count()
    );
    assert!(
        product
            .read("share/man1/ci-flake-classifier-skill-install.1")
            .contains(r"\-\-user")
    );
}

#[test]
fn a_folder_that_cannot_be_made_is_an_error() {
    let product = Product::offline();
    product.write("taken", "");

    assert!(
        product
            .run(["man", "--out", "taken"])
            .error()
            .contains("Could not create taken")
    );
}
