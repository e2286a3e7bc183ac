//! The shapes of what Compose, BuildKit, act and monorepo tools put before each line of the
//! commands that they run.
//!
//! Every line of a log comes here, so there are no regexes.

/// Longer first words are paths or data.
const MAX_NAME_BYTES: usize = 100;

pub(super) struct Prefix<'a> {
    /// Tells the commands that ran side by side apart.
    pub stream: &'a str,
    /// The line as the command printed it, with its indentation.
    pub rest: &'a str,
    /// Whether the line is evidence for its stream. A shape that other output has too is not.
    pub proof: Proof,
}

#[derive(Clone, Copy)]
pub(super) enum Proof {
    /// Other output has this shape too.
    None,
    /// A few such lines together are proof.
    Some,
    /// One such line is proof.
    Enough,
}

impl<'a> Prefix<'a> {
    fn new(stream: &'a str, rest: &'a str, proof: Proof) -> Self {
        Self {
            stream,
            rest,
            proof,
        }
    }
}

pub(super) fn prefix_of(line: &str) -> Option<Prefix<'_>> {
    match line.as_bytes().first()? {
        b'#' => buildkit(line),
        b'[' => bracketed(line),
        b'a'..=b'z' | b'@' | b'/' | b'.' => {
            let end = line
                .bytes()
                .take(MAX_NAME_BYTES + 1)
                .position(|byte| byte == b' ')
                .unwrap_or(line.len());
            if end > MAX_NAME_BYTES {
                return None;
            }
            let (word, rest) = line.split_at_checked(end)?;
            match word.strip_suffix(':') {
                Some(name) => task(name, rest),
                None => compose(word, rest).or_else(|| pnpm(line, word)),
            }
        }
        _ => None,
    }
}

/// `#8 3.102 text`. Without the seconds it could be a stack frame.
fn buildkit(line: &str) -> Option<Prefix<'_>> {
    let (stream, rest) = line
        .split_once(' ')
        .filter(|(stream, _)| is_number(&stream[1..]))?;
    let (seconds, output) = rest.split_once(' ').unwrap_or((rest, ""));
    let is_timed = seconds
        .split_once('.')
        .is_some_and(|(whole, part)| is_number(whole) && is_number(part));
    if is_timed {
        return Some(Prefix::new(stream, output, Proof::Enough));
    }
    Some(Prefix::new(stream, rest, Proof::None))
}

/// act's `[CI/unit]   | text`, and concurrently's `[0] text` or `[name] text`. Log levels have this
/// shape too.
fn bracketed(line: &str) -> Option<Prefix<'_>> {
    let end = line
        .bytes()
        .take(MAX_NAME_BYTES)
        .position(|byte| byte == b']')?;
    let (stream, rest) = line.split_at(end + 1);
    let has_a_colon = rest.starts_with(':');
    let rest = after_a_space(rest.strip_prefix(':').unwrap_or(rest))?;
    let name = &stream[1..end];
    if matches!(
        name,
        "INFO" | "WARNING" | "WARN" | "ERROR" | "DEBUG" | "info" | "warn" | "error"
    ) {
        return None;
    }
    // Melos and Yarn print `[cart]: text`.
    if has_a_colon {
        let is_a_package = name.starts_with(|c: char| c.is_ascii_lowercase() || c == '@')
            && name.trim_start_matches('@').split('/').all(is_name);
        return is_a_package.then_some(Prefix::new(stream, rest, Proof::Some));
    }
    if name.contains('/')
        && let Some(output) = rest.strip_prefix("  |").and_then(after_a_space)
    {
        return Some(Prefix::new(stream, output, Proof::Some));
    }
    let proof = match rest.trim_end_matches(|c: char| c.is_ascii_alphanumeric()) {
        start if start.ends_with(" exited with code ") => Proof::Enough,
        _ if name.len() == 1 && is_number(name) => Proof::Some,
        _ => Proof::None,
    };
    Some(Prefix::new(stream, rest, proof))
}

/// Turborepo's `web:test: text`, and the `@shop/web: text` of Lerna and Nx. `cart.py:12: ` is
/// neither.
fn task<'a>(name: &'a str, rest: &'a str) -> Option<Prefix<'a>> {
    let mut parts = name.split(':');
    let package = parts.next()?;
    let is_scoped = package.starts_with('@') && package.contains('/');
    let is_a_package = is_scoped || package == "//" || is_name(package);
    let has_tasks = name.len() > package.len();
    let tasks_are_names =
        parts.all(|task| is_name(task) && task.starts_with(|c: char| c.is_ascii_lowercase()));
    if !is_a_package || !tasks_are_names {
        return None;
    }
    let rest = after_a_space(rest)?;
    // `error: ` has the shape of a plain name, so that needs the package manager's echo of the
    // script.
    let proof = if has_tasks || is_scoped {
        Proof::Some
    } else if echoes_a_script(rest) {
        Proof::Enough
    } else {
        Proof::None
    };
    Some(Prefix::new(name, rest, proof))
}

fn echoes_a_script(text: &str) -> bool {
    text.starts_with("yarn run v") || (text.starts_with("> ") && text.contains('@'))
}

/// `web-1  | text`.
fn compose<'a>(service: &'a str, rest: &'a str) -> Option<Prefix<'a>> {
    let rest = after_a_space(rest.trim_start_matches(' ').strip_prefix('|')?)?;
    is_name(service).then_some(Prefix::new(service, rest, Proof::Some))
}

/// `packages/web test: text`, which `packages/web test$ command` announces.
fn pnpm<'a>(line: &'a str, folder: &str) -> Option<Prefix<'a>> {
    let after_folder = line.get(folder.len() + 1..)?;
    let script = after_folder.split(' ').next()?;
    let name = script
        .strip_suffix([':', '$'])
        .filter(|name| name.split(':').all(is_name))?;
    let proof = if script.ends_with('$') {
        Proof::Enough
    } else if folder.contains('/') && !folder.contains(':') && is_a_usual_script(name) {
        Proof::Some
    } else {
        Proof::None
    };
    let stream = &line[..folder.len() + 1 + name.len()];
    let rest = after_a_space(&after_folder[script.len()..])?;
    Some(Prefix::new(stream, rest, proof))
}

fn is_a_usual_script(name: &str) -> bool {
    ["build", "lint", "test", "check", "type", "format"]
        .iter()
        .any(|usual| name.starts_with(usual))
}

/// An empty line has lost the space after its prefix.
pub(super) fn after_a_space(text: &str) -> Option<&str> {
    if text.is_empty() {
        Some(text)
    } else {
        text.strip_prefix(' ')
    }
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_name(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}
