//! The loopback GitHub itself: it must refuse what GitHub refuses, or the other tests prove too little.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use serde_json::json;

use crate::stories::*;
use crate::support::Server;
use crate::support::server::TOKEN;

fn send(server: &Server, method_and_path: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(server.origin().trim_start_matches("http://"))
        .expect("the server listens");
    let headers = format!(
        "user-agent: tests\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: {}\r\n",
        body.len()
    );
    write!(stream, "{method_and_path} HTTP/1.1\r\n{headers}\r\n{body}").expect("the server reads");
    stream
        .shutdown(Shutdown::Write)
        .expect("the connection is open");
    let mut reply = String::new();
    stream
        .read_to_string(&mut reply)
        .expect("the server replies");
    reply
}

#[test]
fn an_unknown_field_or_argument_or_too_large_a_page_fails_the_whole_query() {
    let server = Server::start(pull_with([wrong_total()]));
    let has_data = |selection: &str| {
        let query = format!(
            r#"{{ repository(owner: "acme", name: "shop") {{ pullRequest(number: 7) {{ {selection} }} }} }}"#
        );
        send(
            &server,
            "POST /graphql",
            &json!({ "query": query }).to_string(),
        )
        .contains(r#""data""#)
    };

    assert!(has_data("files(first: 100) { totalCount }"));
    for selection in [
        "colour",
        "files(first: 1, colour: RED) { totalCount }",
        "files(first: 101) { totalCount }",
        "author",
    ] {
        assert!(!has_data(selection), "{selection}");
    }
}

#[test]
fn a_former_name_redirects_to_the_repositorys_id() {
    let mut world = green_base();
    world.rename("acme/store");
    let server = Server::start(world);

    let moved = send(&server, "GET /repos/acme/shop/actions/runs?page=1", "");

    assert!(
        moved.starts_with("HTTP/1.1 301") && moved.contains("/repositories/1/actions/runs?page=1"),
        "{moved}"
    );
    assert!(
        send(&server, "GET /repositories/1/actions/runs?page=1", "").contains(r#""total_count":1"#)
    );
}

#[test]
fn the_enterprise_layout_has_no_graphql_under_rest() {
    let server = Server::enterprise(green_base());

    assert!(send(&server, "POST /api/v3/graphql", "{}").starts_with("HTTP/1.1 404"));
}
