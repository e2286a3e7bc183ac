//! Adding an import where isort would put it, and taking it out again.

use std::ops::Range;

use tree_sitter::Node;

use super::is_docstring;
use crate::quarantine::languages::{Target, keeps};
use crate::quarantine::source::{Insertion, Source, ancestors, parts};

/// The modules of the standard library that a test is at all likely to import.
const STANDARD: &str = "_thread abc argparse array ast asyncio atexit base64 bdb binascii bisect \
    builtins bz2 calendar cmath cmd code codecs collections colorsys compileall concurrent \
    configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime dbm \
    decimal difflib dis doctest email encodings enum errno faulthandler fcntl filecmp fileinput \
    fnmatch fractions ftplib functools gc getopt getpass gettext glob graphlib grp gzip hashlib \
    heapq hmac html http imaplib importlib inspect io ipaddress itertools json keyword linecache \
    locale logging lzma mailbox marshal math mimetypes mmap multiprocessing netrc ntpath numbers \
    operator optparse os pathlib pdb pickle pkgutil platform plistlib posixpath pprint pty pwd \
    py_compile pydoc queue random re reprlib resource runpy sched secrets select selectors shelve \
    shlex shutil signal site smtplib socket socketserver sqlite3 ssl stat statistics string struct \
    subprocess sys sysconfig tarfile tempfile termios textwrap threading time timeit tkinter token \
    tokenize tomllib traceback tracemalloc tty types typing unicodedata unittest urllib uuid venv \
    warnings wave weakref webbrowser wsgiref xml xmlrpc zipfile zipimport zlib zoneinfo";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Section {
    Future,
    Standard,
    ThirdParty,
    Own,
}

fn section(module: &str, target: &Target) -> Section {
    let top = module.split('.').next().unwrap_or_default();
    let is_own = |root: &str| {
        let package = format!("{root}{top}/");
        let paths = &target.sources.paths;
        paths.contains(&format!("{root}{top}.py"))
            || paths
                .range(package.clone()..)
                .next()
                .is_some_and(|path| path.starts_with(&package))
    };
    let project = target
        .sources
        .nearest(target.path, "pyproject.toml")
        .unwrap_or_default();
    let project = project.trim_end_matches("pyproject.toml");
    if top == "__future__" {
        Section::Future
    } else if STANDARD.split_whitespace().any(|name| name == top) {
        Section::Standard
    } else if top.is_empty() || is_own(project) || is_own(&format!("{project}src/")) {
        Section::Own
    } else {
        Section::ThirdParty
    }
}

fn is_import(node: Node) -> bool {
    node.kind().contains("import")
}

fn module_of<'s>(source: &'s Source, import: Node) -> &'s str {
    let word = source.text(import).split_whitespace().nth(1);
    word.unwrap_or_default().trim_end_matches(',')
}

fn binds(source: &Source, statement: Node, module: &str) -> bool {
    statement.kind() == "import_statement"
        && parts(statement).iter().any(|name| {
            name.kind() == "dotted_name" && source.text(*name).split('.').next() == Some(module)
        })
}

fn is_used(source: &Source, module: &str) -> bool {
    source.all("identifier").into_iter().any(|name| {
        source.text(name) == module
            && name
                .prev_sibling()
                .is_none_or(|before| before.kind() != ".")
            && !ancestors(name).into_iter().any(is_import)
    })
}

/// The note for a marker that uses `modules`.
pub(super) fn note(source: &Source, modules: &[&str], note: &str) -> String {
    let mut note = note.to_owned();
    for module in modules {
        let is_imported = parts(source.root())
            .iter()
            .any(|node| binds(source, *node, module));
        if is_imported && (!is_used(source, module) || source.all_text().contains(&keeps(module))) {
            note.push_str(&keeps(module));
        }
    }
    note
}

/// `modules` are in the order of their sections, one to a section.
pub(super) fn add(
    source: &Source,
    modules: &[&str],
    test: Node,
    target: &Target,
) -> Vec<Insertion> {
    let statements = parts(source.root());
    let mut missing = modules.to_vec();
    missing.retain(|module| {
        let mut earlier = statements
            .iter()
            .filter(|node| node.start_byte() < test.start_byte());
        !earlier.any(|node| binds(source, *node, module))
    });
    let opening: Vec<Node> = statements
        .iter()
        .copied()
        .take_while(|node| is_import(*node) || is_docstring(*node))
        .collect();
    if let (true, false, Some(first)) = (opening.is_empty(), missing.is_empty(), statements.first())
    {
        let lines: Vec<String> = missing
            .iter()
            .map(|module| format!("import {module}\n"))
            .collect();
        let gap = if first.kind().ends_with("definition") {
            "\n"
        } else {
            ""
        };
        return vec![source.lines_at(first.start_byte(), "", &(lines.join("\n") + gap))];
    }
    missing
        .iter()
        .filter_map(|module| among(source, &opening, module, target))
        .collect()
}

fn among(source: &Source, opening: &[Node], module: &str, target: &Target) -> Option<Insertion> {
    let (own, newline) = (section(module, target), source.newline());
    let section_of = |node: &Node| section(module_of(source, *node), target);
    let imports: Vec<Node> = opening
        .iter()
        .copied()
        .filter(|node| is_import(*node))
        .collect();
    let peers: Vec<Node> = imports
        .iter()
        .copied()
        .filter(|node| section_of(node) == own)
        .collect();
    let follows = |node: &&Node| {
        node.kind() != "import_statement"
            || module_of(source, **node).to_lowercase().as_str() > module
    };
    let before = |node: &Node, text: String| source.lines_at(node.start_byte(), "", &text);
    let after = |node: &Node, gap: &str| {
        Insertion::new(
            source.end_of_line(*node),
            format!("{newline}{gap}import {module}"),
        )
    };
    if let Some(next) = peers.iter().find(follows) {
        return Some(before(next, format!("import {module}")));
    }
    if let Some(last) = peers.last() {
        return Some(after(last, ""));
    }
    let Some(later) = imports.iter().position(|node| section_of(node) > own) else {
        return Some(after(opening.last()?, newline));
    };
    let next = imports.get(later)?;
    let is_in_a_block = later
        .checked_sub(1)
        .is_some_and(|previous| touch(imports[previous], *next));
    let gap = if is_in_a_block { "" } else { "\n" };
    Some(before(next, format!("import {module}{gap}")))
}

/// No line lies between them.
fn touch(first: Node, second: Node) -> bool {
    first.end_position().row + 1 == second.start_position().row
}

pub(super) fn spare(source: &Source, marker: &str) -> Option<Range<usize>> {
    let statements = parts(source.root());
    let is_spare = |module: &str| {
        let uses = if module == "os" {
            "os.getenv(".to_owned()
        } else {
            format!("{module}.")
        };
        marker.contains(&uses) && !marker.contains(&keeps(module)) && !is_used(source, module)
    };
    let index = statements.iter().rposition(|node| {
        let module = source.text(*node).strip_prefix("import ");
        source.end_of_line(*node) == node.end_byte()
            && module.is_some_and(|module| {
                matches!(module, "os" | "pytest" | "unittest") && is_spare(module)
            })
    })?;
    let import = statements[index];
    let line = source.with_its_line(import);
    let previous = index.checked_sub(1).map(|previous| statements[previous]);
    let next = statements
        .get(index + 1)
        .copied()
        .filter(|next| is_import(*next));
    let is_in_a_block = previous
        .is_some_and(|previous| is_import(previous) && touch(previous, import))
        || next.is_some_and(|next| touch(import, next));
    // An import that stood alone came with the blank lines that set it apart.
    Some(match (previous, next) {
        _ if is_in_a_block => line,
        (_, Some(_)) => line.start..source.after_blank_line(line.end),
        (None, None) => line.start..source.after_blank_line(source.after_blank_line(line.end)),
        (Some(_), None) => source.before_blank_line(line.start)..line.end,
    })
}
