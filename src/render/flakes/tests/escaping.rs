//! Hostile text in a flake report, in every format.

use super::*;

#[test]
fn hostile_text_stays_text() {
    let name = " \x1b]0;title\x07\u{202e}\n::error::x ##[group] | @team <img src=x>";
    let report = hostile(name);
    for text in [
        terminal(&report, OPTIONS),
        one_test(&report, name, OPTIONS),
        markdown(&report),
        html(&report),
        digest(&report).unwrap(),
        tracker_of(&report),
        slack_text(&report).unwrap(),
    ] {
        for forbidden in ["\x1b]", "\x07", "\u{202e}", "##[", "javascript:"] {
            assert!(!text.contains(forbidden), "{forbidden:?} in {text}");
        }
        assert!(
            !uncoloured(&text)
                .lines()
                .any(|line| line.trim_start().starts_with("::")),
            "{text}"
        );
    }
    assert!(!html(&report).contains("<img"));
    for text in [
        markdown(&report),
        digest(&report).unwrap(),
        tracker_of(&report),
    ] {
        let outside_code: String = text.split('`').step_by(2).collect();
        assert!(
            !outside_code.contains('@') && !outside_code.contains("<img"),
            "{outside_code}"
        );
    }
    let message = slack_text(&report).unwrap().replace("@\u{200b}", "");
    assert!(
        !message.contains('@') && !message.contains("<img"),
        "{message}"
    );
}
