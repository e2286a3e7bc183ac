//! Tools such as Nx, tox and `make -k` run several tasks and go on after one fails. Each failed task
//! needs a failure that was read in its own output.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use ::regex::Captures;

use super::ending::kind_of;
use crate::extract::patterns::{LineKind, TASKS, TaskLine};

/// The tasks of one tool.
#[derive(Default)]
struct Tasks<'a> {
    /// The lines of each task, and its name where the tool gives one. A task can have several.
    outputs: Vec<(Task<'a>, Range<usize>)>,
    /// The task whose output goes on, and where it started.
    current: (Option<&'a str>, usize),
    /// Where each task was first launched.
    launches: HashMap<&'a str, usize>,
    failed: HashSet<Task<'a>>,
    /// The last task that failed, and the index of the line that says so.
    last_failure: Option<(Task<'a>, usize)>,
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

/// The tasks of a step, by the tool and its level.
pub(super) struct Tools<'a>(BTreeMap<(&'static str, &'a str), Tasks<'a>>);

impl<'a> Tools<'a> {
    pub fn of(lines: &[&'a str]) -> Self {
        Self(tasks_by_tool(lines))
    }

    /// Says so if a tool has several failed tasks, and fewer whose lines `is_explained` accepts.
    /// `spare` more of them have an explanation elsewhere.
    pub fn unexplained(
        &self,
        spare: usize,
        is_explained: impl Fn(Range<usize>) -> bool,
    ) -> Option<String> {
        for ((tool, _), tasks) in &self.0 {
            let failed = tasks.failed_count();
            if failed < 2 {
                continue;
            }
            let explained: HashSet<&Task> = tasks
                .outputs
                .iter()
                .filter(|(_, output)| is_explained(output.clone()))
                .map(|(task, _)| task)
                .chain(&tasks.failed_by_tests)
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

    /// Says so if a tool has one failed task, whose output is known and shows no failure that was
    /// read. `outside` is the step with the tests' own lines left blank.
    pub fn lone_task_apart_from_the_tests(
        &self,
        outside: &[&str],
        is_explained: impl Fn(Range<usize>) -> bool,
    ) -> Option<String> {
        for ((tool, _), tasks) in &self.0 {
            let Some((failed, at)) = tasks.last_failure else {
                continue;
            };
            // A test may run such a tool itself.
            let is_a_tests_own = outside[at].is_empty();
            if tasks.failed_count() > 1 || !tasks.failed_by_tests.is_empty() || is_a_tests_own {
                continue;
            }
            let own = tasks.outputs.iter().filter(|(task, _)| *task == failed);
            let mut own = own.map(|(_, output)| output.clone()).peekable();
            if own.peek().is_some() && !own.any(&is_explained) {
                return Some(format!(
                    "a task of {tool} failed, and the failing tests are not in its output"
                ));
            }
        }
        None
    }
}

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
                TaskLine::Launch => {
                    tasks.launches.entry(name.unwrap_or_default()).or_insert(at);
                }
                TaskLine::FailedEnd
                    if pattern.meaning.nests && tasks.has_just_failed(&lines[..at]) =>
                {
                    tasks.current.1 = at + 1;
                }
                TaskLine::FailedEnd => tasks.end_in_failure(name, at),
                TaskLine::Failure => {
                    tasks.fail(Task::new(name, at), at);
                    if groups.name("by_tests").is_some() {
                        tasks.failed_by_tests.insert(Task::new(name, at));
                    }
                }
                TaskLine::List => {
                    let listed = length_of_list(&groups, &lines[at + 1..]);
                    tasks.listed = tasks.listed.saturating_add(listed);
                    if let Some(first) = items_of_list(&lines[at + 1..]).next() {
                        tasks.last_failure = Some((Task::Named(first), at));
                    }
                }
            }
        }
    }
    for tasks in tools.values_mut() {
        tasks.end_output(lines.len());
    }
    tools
}

impl<'a> Tasks<'a> {
    fn failed_count(&self) -> usize {
        self.failed.len().max(self.listed)
    }

    fn fail(&mut self, task: Task<'a>, at: usize) {
        self.failed.insert(task);
        self.last_failure = Some((task, at));
    }

    fn end_in_failure(&mut self, name: Option<&'a str>, at: usize) {
        let launch = name.and_then(|name| self.launches.get(name));
        let start = self.current.1.max(launch.copied().unwrap_or(0));
        self.current = (name, start);
        self.end_output(at + 1);
        self.fail(Task::new(name, start), at);
    }

    /// Whether `lines` end with a failed task and nothing but wrappers.
    fn has_just_failed(&self, lines: &[&str]) -> bool {
        let since = lines.get(self.current.1..).unwrap_or_default();
        !self.failed.is_empty()
            && since.iter().all(|line| {
                line.is_empty() || matches!(kind_of(line), LineKind::Exit | LineKind::Epilogue)
            })
    }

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
    items_of_list(following).count()
}

fn items_of_list<'a>(following: &[&'a str]) -> impl Iterator<Item = &'a str> {
    following
        .iter()
        .map(|line| line.trim())
        .skip_while(|line| line.is_empty())
        .map_while(|line| line.strip_prefix("- "))
}
