//! HTML in which only a literal template is markup: whatever fills one is escaped.

use crate::render::escape::plain;

/// Markup that is safe to write as it is.
#[derive(Debug, Default)]
pub(super) struct Html(pub(super) String);

/// Fills a template's `{}` with text, which is escaped, or with [`Html`]. An attribute's value must be in quotes.
macro_rules! markup {
    ($template:literal $(, $value:expr)* $(,)?) => {
        // Through `concat!`, a template cannot capture a variable and so skip the escaping.
        Html(format!(concat!($template) $(, Html::from($value).0)*))
    };
}
pub(super) use markup;

impl<Text: std::fmt::Display> From<Text> for Html {
    fn from(text: Text) -> Self {
        let mut escaped = String::new();
        for character in plain(&text.to_string()).chars() {
            match character {
                '&' => escaped.push_str("&amp;"),
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '"' => escaped.push_str("&quot;"),
                '\'' => escaped.push_str("&#39;"),
                other => escaped.push(other),
            }
        }
        Self(escaped)
    }
}

/// `parts`, one after another.
pub(super) fn all(parts: impl IntoIterator<Item = Html>) -> Html {
    Html(parts.into_iter().map(|part| part.0).collect())
}
