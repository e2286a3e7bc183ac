//! Whether another test file imports a test, and so runs it again, as with another backend. It
//! reads text and not trees, so that a file that does not parse still counts.

use super::{Target, test_files_around, words};
use crate::quarantine::Refusal;
use crate::quarantine::sources::joined;
use crate::text::{file_name, folder_of, is_same_file, regex};

/// What another Python file would import to run a test.
pub(super) struct Imported<'a> {
    /// The test's function, or its outermost class.
    pub name: &'a str,
    /// The test is a method that takes no fixture.
    pub is_a_plain_method: bool,
}

pub(super) fn check_python(test: &Imported, target: &Target) -> Result<(), Refusal> {
    let runs_it_otherwise = |path: &&str| {
        let text = target.sources.text(path);
        // With nothing to change how it runs, an imported class only repeats the same flake.
        let is_a_repeat = test.is_a_plain_method
            && folder_of(path) == folder_of(target.path)
            && !regex!(r"fixture|pytestmark|(?i-u:setup_?module)|import\s+\*").is_match(&text);
        !is_a_repeat
    };
    refuse_for(
        python_importers(test.name, target)
            .into_iter()
            .find(runs_it_otherwise),
    )
}

/// Whether pytest collects the test from another file too, where it has the same name.
pub(in crate::quarantine) fn has_a_copy(target: &Target) -> bool {
    let outermost = words(target.name).next().unwrap_or_default();
    target.path.ends_with(".py") && !python_importers(outermost, target).is_empty()
}

fn python_importers<'a>(name: &str, target: &Target<'a>) -> Vec<&'a str> {
    let module = file_name(target.path).trim_end_matches(".py");
    let mut files = test_files_around(target.path, target.sources);
    files.retain(|path| {
        let text = target.sources.text(path);
        let is_collected = file_name(path).contains("test") && file_name(path) != "conftest.py";
        *path != target.path
            && is_collected
            && text.contains(module)
            && (imports(&text, path, name, target.path) || assigns(&text, module, name))
    });
    files
}

fn imports(text: &str, path: &str, name: &str, from: &str) -> bool {
    let import = regex!(r"(?m)^[ \t]*from\s+([\w.]+)\s+import\b\s*(\([^)]*|(?:\\\r?\n|[^#\n])*)");
    import.captures_iter(text).any(|found| {
        let (_, [module, names]) = found.extract();
        let has_it = if names.starts_with('*') {
            !defines(text, name)
        } else {
            words(names).any(|word| word == name)
        };
        has_it && is_module(module, path, from)
    })
}

fn defines(text: &str, name: &str) -> bool {
    let mut definitions = regex!(r"(?m)^(?:async def|def|class)\s+(\w+)").captures_iter(text);
    definitions.any(|found| &found[1] == name)
}

/// As in `test_create = test_sqlite.test_create`.
fn assigns(text: &str, module: &str, name: &str) -> bool {
    let assignment = regex!(r"(?m)^\w+ = (?:\w+\.)*(\w+)\.(\w+)\s*(?:#|$)");
    assignment
        .captures_iter(text)
        .any(|found| &found[1] == module && &found[2] == name)
}

/// Whether `module`, as the file `importer` writes it, may be the file `path`.
fn is_module(module: &str, importer: &str, path: &str) -> bool {
    let below = module.trim_start_matches('.');
    let file = format!("{}.py", below.replace('.', "/"));
    match module.len() - below.len() {
        0 => is_same_file(path, &file),
        dots => joined(folder_of(importer), &("../".repeat(dots - 1) + &file)) == path,
    }
}

/// Only a file that is named as a test counts: an index that gathers the tests runs each once.
pub(super) fn check_javascript(target: &Target) -> Result<(), Refusal> {
    let is_a_test = |path: &str| regex!(r"\.(?:test|spec|cy)\.").is_match(file_name(path));
    if !is_a_test(target.path) {
        return Ok(());
    }
    let import = regex!(r#"\b(?:import|from|require)\s*\(?\s*["'](\.[^"'\n]+)"#);
    let extension = regex!(r"\.[cm]?[jt]sx?$");
    let imports_it = |path: &&str| {
        import
            .captures_iter(&target.sources.text(path))
            .any(|found| {
                let imported = joined(folder_of(path), &found[1]);
                extension.replace(&imported, "") == extension.replace(target.path, "")
            })
    };
    let files = test_files_around(target.path, target.sources).into_iter();
    refuse_for(files.filter(|path| is_a_test(path)).find(imports_it))
}

fn refuse_for(importer: Option<&str>) -> Result<(), Refusal> {
    importer.map_or(Ok(()), |path| Err(Refusal::Imported(path.to_owned())))
}
