//! The value of `--limit`.

pub(super) fn parse(text: &str) -> Result<usize, &'static str> {
    match text.parse() {
        Ok(0) | Err(_) => Err("give a whole number of at least 1"),
        Ok(limit) => Ok(limit),
    }
}
