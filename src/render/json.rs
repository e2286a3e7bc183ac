//! JSON that is safe to print into a workflow's log or a terminal.

use std::fmt::Write;

/// Pretty JSON. It reads back the same, but no text in it can pass for a workflow command or a
/// terminal escape.
pub(crate) fn json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    serde_json::to_string_pretty(value).map(|text| inert(&text))
}

/// The same on one line.
pub(crate) fn json_line(value: &impl serde::Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value).map(|text| inert(&text))
}

/// These characters occur only inside strings, where any character may be written as an escape.
fn inert(json: &str) -> String {
    let text = json.replace("##[", r"##\u005b");
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if matches!(c, '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    #[test]
    fn hostile_text_is_escaped_and_reads_back_unchanged() {
        let hostile = "##[error]x \u{9b}31m \u{1b}[0m \\##[ \n::stop-commands::";
        let json = super::json(&hostile).unwrap();
        assert!(!json.contains("##[") && json.is_ascii() && !json.contains('\n'));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), hostile);
    }
}
