//! The dashboard in headless Chromium, which is `chromium` on PATH unless `CHROMIUM` names another.

use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

use super::{hostile, html, with_costs};

/// The page's policy admits no script of ours, so this one drives it from outside, in a frame.
const DRIVER: &str = r##"<!doctype html><iframe src="dashboard.html"></iframe><script>
onload = () => {
  const page = frames[0].document, box = page.getElementById("filter");
  const shownFor = (text) => {
    box.value = text;
    box.dispatchEvent(new Event("input"));
    return page.querySelectorAll("details[open]:not([hidden]) li:not([hidden])").length;
  };
  const namesFor = (id, value, list) => {
    const select = page.getElementById(id);
    select.value = value;
    select.dispatchEvent(new Event("change", { bubbles: true }));
    const names = page.querySelectorAll(`${list}[open]:not([hidden]) li:not([hidden]) h3`);
    return [...names].map((name) => name.textContent.slice(0, 3)).join(" ");
  };
  const ownedBy = (address) => {
    frames[0].history.replaceState(null, "", address);
    frames[0].dispatchEvent(new Event("hashchange"));
    return page.getElementById("matches").textContent;
  };
  document.body.textContent = JSON.stringify({
    boxIsHidden: !box.checkVisibility(),
    shown: ["CHECKOUT card", "warehouse", "no such test", ""].map(shownFor),
    jobs: ["minutes", "name", ""].map((order) => namesFor("sort", order, "#jobs")),
    owned: namesFor("owner", "@acme/cart", ".list"),
    address: frames[0].location.hash,
    bookmarks: ["#owner=@acme/Cart", "#owner=@acme/gone", "#"].map(ownedBy),
    scriptRan: page.title === "ran",
    active: page.querySelectorAll("script, [src], [onerror], [href]:not(a[href^='https://'])").length,
  });
};
</script>"##;

fn drive(page: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("dashboard.html"), page).unwrap();
    std::fs::write(folder.path().join("driver.html"), DRIVER).unwrap();
    let is_root = Command::new("id")
        .arg("-u")
        .output()
        .is_ok_and(|output| output.stdout == b"0\n");
    let output = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()))
        .args([
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--allow-file-access-from-files",
            "--dump-dom",
        ])
        .args([
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ))
        .arg(folder.path().join("driver.html"))
        .output()
        .expect("Chromium is installed");
    let dom = String::from_utf8_lossy(&output.stdout);
    let body = dom
        .split_once("<body>")
        .and_then(|(_, rest)| rest.split_once("</body>"));
    body.and_then(|(text, _)| serde_json::from_str(text).ok())
        .unwrap_or_else(|| panic!("{output:?}"))
}

/// "warehouse" is in a list that starts folded, and the one active element is the page's own
/// script.
fn working() -> Value {
    json!({
        "boxIsHidden": false, "shown": [1, 1, 0, 8], "jobs": ["uni e2e ima", "e2e ima uni", "e2e ima uni"],
        "owned": "che war", "address": "#owner=%40acme%2Fcart", "bookmarks": ["2 matches", "0 matches", ""],
        "scriptRan": false, "active": 1,
    })
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_sorts_and_filters_by_words_and_by_owner_in_folded_lists_too() {
    assert_eq!(drive(&html(&with_costs())), working());
}

#[test]
#[ignore = "needs Chromium"]
fn the_escaping_and_the_policy_each_keep_a_name_from_running_or_loading_anything() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let markup = format!(
        " '\"></title><script>document.title='ran'</script><img src='http://{}/' onerror='document.title=\"ran\"'>",
        server.local_addr().unwrap()
    );
    let without_policy =
        html(&hostile(&markup)).replace("http-equiv='Content-Security-Policy'", "");
    assert_eq!(drive(&without_policy), working());
    let without_escaping = html(&with_costs()).replace("<main>", &format!("<main>{markup}"));
    assert_eq!(drive(&without_escaping)["scriptRan"], false);
    assert!(server.accept().is_err(), "the page made a request");
}
