//! Tools such as Nx, tox and `make -k` run several tasks and go on after one fails. Each failed task
//! needs a failure that was read in its own output.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use ::regex::Captures;

use crate::extract::patterns::{TASKS, TaskLine};

/// The tasks of one tool.
#[derive(Default)]
struct Tasks<'a> {
    /// The lines of each task, and its name where the tool gives one. A task can have several.
    outputs: Vec<(Task<'a>, Range<usize>)>,
    /// The task whose output goes on, and where it started.
    current: (Option<&'a str>, usize),
    failed: HashSet<Task<'a>>,
    /// Those of which the tool says that their tests failed.
    failed_by_tests: HashSet<Task<'a>>,
    /// How many failed, by the tool's own lists.
    listed: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task<'a> {
    Named(&'a str),
    /// Known only by the index of a line.
    At(usize),
}

impl<'a> Task<'a> {
    fn new(name: Option<&'a str>, at: usize) -> Self {
        name.map_or(Self::At(at), Self::Named)
    }
}

/// Says so if a tool has more failed tasks than tasks whose lines `is_explained` accepts. `spare`
/// more of them have an explanation elsewhere.
pub(super) fn unexplained(
    lines: &[&str],
    spare: usize,
    is_explained: impl Fn(Range<usize>) -> bool,
) -> Option<String> {
    for ((tool, _), tasks) in tasks_by_tool(lines) {
        let failed = tasks.failed.len().max(tasks.listed);
        // The failure that was read stands for a lone task.
        if failed < 2 {
            continue;
        }
        let explained: HashSet<Task> = tasks
            .outputs
            .into_iter()
            .filter(|(_, output)| is_explained(output.clone()))
            .map(|(task, _)| task)
            .chain(tasks.failed_by_tests)
            .collect();
        let explained = explained.len() + spare;
        if failed > explained {
            return Some(format!(
                "{failed} tasks of {tool} failed, and the errors of {explained} could be read"
            ));
        }
    }
    None
}

/// By the tool and its level.
fn tasks_by_tool<'a>(lines: &[&'a str]) -> BTreeMap<(&'static str, &'a str), Tasks<'a>> {
    let mut tools: BTreeMap<_, Tasks> = BTreeMap::new();
    for (at, line) in lines.iter().enumerate() {
        for pattern in TASKS.matching(line) {
            let Some(groups) = pattern.regex.get().captures(line.trim()) else {
                continue;
            };
            let name = groups.name("task").map(|name| name.as_str());
            let level = groups.name("level").map_or("", |level| level.as_str());
            let tool = pattern.meaning.tool.as_str();
            let tasks = tools.entry((tool, level)).or_default();
            match pattern.meaning.says {
                TaskLine::Start => {
                    tasks.end_output(at);
                    tasks.current.0 = name;
                }
                TaskLine::FailedEnd => {
                    tasks.current.0 = name;
                    tasks.end_output(at + 1);
                    tasks.failed.insert(Task::new(name, at));
                }
                TaskLine::Failure => {
                    tasks.failed.insert(Task::new(name, at));
                    if groups.name("by_tests").is_some() {
                        tasks.failed_by_tests.insert(Task::new(name, at));
                    }
                }
                TaskLine::List => {
                    let listed = length_of_list(&groups, &lines[at + 1..]);
                    tasks.listed = tasks.listed.saturating_add(listed);
                }
            }
        }
    }
    for tasks in tools.values_mut() {
        tasks.end_output(lines.len());
    }
    tools
}

impl Tasks<'_> {
    fn end_output(&mut self, end: usize) {
        let (name, start) = std::mem::replace(&mut self.current, (None, end));
        self.outputs.push((Task::new(name, start), start..end));
    }
}

fn length_of_list(groups: &Captures, following: &[&str]) -> usize {
    if let Some(count) = groups.name("count") {
        return count.as_str().parse().unwrap_or(usize::MAX);
    }
    if let Some(tasks) = groups.name("tasks") {
        return tasks.as_str().split(',').count();
    }
    following
        .iter()
        .map(|line| line.trim())
        .skip_while(|line| line.is_empty())
        .take_while(|line| line.starts_with("- "))
        .count()
}
