//! Whether any file has a class that inherits from a test's class. It reads text and not trees, so
//! that a file that does not parse still counts.

use super::{Target, words};
use crate::quarantine::{Refusal, Sources};
use crate::text::regex;

fn extensions_of_heirs(path: &str) -> &'static [&'static str] {
    match path.rsplit('.').next() {
        Some("py") => &[".py"],
        Some("java") => &[".java", ".kt", ".groovy", ".scala"],
        _ => &[],
    }
}

fn files<'a>(path: &str, sources: &'a Sources) -> Result<Vec<&'a str>, Refusal> {
    let extensions = extensions_of_heirs(path);
    sources.to_search(|other| extensions.iter().any(|end| other.ends_with(end)))
}

/// What [`check`] will read for a test of this name in `path`. Only a method can be inherited.
pub(in crate::quarantine) fn files_to_search<'a>(
    name: &str,
    path: &str,
    sources: &'a Sources,
) -> Vec<&'a str> {
    let name = name.split('[').next().unwrap_or_default();
    if extensions_of_heirs(path).is_empty() || !name.contains([':', '.', '>']) {
        return Vec::new();
    }
    files(path, sources).unwrap_or_default()
}

/// Refuses a method of these classes if anything inherits from one of them.
pub(super) fn check(classes: &[&str], target: &Target) -> Result<(), Refusal> {
    for class in classes {
        for path in files(target.path, target.sources)? {
            let text = target.sources.text(path);
            if text.contains(class) && inherits(&text, path, class, path == target.path) {
                return Err(Refusal::Inherited);
            }
        }
    }
    Ok(())
}

fn inherits(text: &str, path: &str, class: &str, is_its_file: bool) -> bool {
    let bases = match path.rsplit('.').next() {
        Some("py") => regex!(r"\bclass\s+\w+\s*(?:\[[^\]]*\])?\(((?:#.*|[^:#])*)"),
        Some("kt") => regex!(r"\b(?:class|object)\b[^{:]*:([^{]*)"),
        _ => regex!(r"\b(?:extends|implements)\b([^{;]*)"),
    };
    let mut names = vec![class];
    for alias in regex!(r"(\w+)\s+as\s+(\w+)").captures_iter(text) {
        let (_, [original, alias]) = alias.extract();
        names.extend((original == class).then_some(alias));
    }
    for alias in regex!(r"(?m)^(\w+) = (?:\w+\.)*(\w+)\s*$").captures_iter(text) {
        let (_, [alias, original]) = alias.extract();
        names.extend((original == class).then_some(alias));
    }
    bases.captures_iter(text).any(|found| {
        let (_, [bases]) = found.extract();
        let means_its_own = !is_its_file
            && names.len() == 1
            && !bases.contains(&format!(".{class}"))
            && has_a_namesake(text, class);
        !means_its_own && words(bases).any(|word| names.contains(&word))
    })
}

/// The file has a class of this name, and imports none.
fn has_a_namesake(text: &str, class: &str) -> bool {
    let mut imports = regex!(r"\bimport\s+(?:\([^)]*|.*)").find_iter(text);
    let mut classes = regex!(r"\bclass\s+(\w+)").captures_iter(text);
    classes.any(|found| &found[1] == class)
        && !imports.any(|import| {
            import.as_str().contains('*') || words(import.as_str()).any(|word| word == class)
        })
}
