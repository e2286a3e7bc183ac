//! Keeps the requests of a whole test run, so that `.ci/descriptions` can check them afterwards.

use std::fs::OpenOptions;
use std::io::Write;
use std::sync::Mutex;

use serde_json::json;

use super::{Port, Request};

/// Appends a request to the API, as a line of JSON, to the file that `RECORD_REQUESTS` names.
pub(super) fn append(request: &Request) {
    static TURN: Mutex<()> = Mutex::new(());
    let Some(path) = std::env::var_os("RECORD_REQUESTS") else {
        return;
    };
    // The stand-in's own tests send bad requests on purpose.
    if request.port != Port::Api || request.header("user-agent") == Some("tests") {
        return;
    }
    let line = json!({ "method": request.method, "path": request.path, "body": request.json() });
    let _turn = TURN.lock();
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
        .expect("the record is writable");
}
