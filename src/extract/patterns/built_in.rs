//! The files in `patterns/`, and what their patterns can mean. The files say how to choose; each
//! set loads on first use.

use std::sync::LazyLock;

use serde::Deserialize;

use super::catalogue::{Catalogue, LazyRegex};

macro_rules! catalogue {
    ($($name:literal),+) => {
        LazyLock::new(|| Catalogue::load(&[$(include_str!(concat!("../../../patterns/", $name, ".toml"))),+]))
    };
}

type BuiltIn<Meaning> = LazyLock<Catalogue<Meaning>>;

pub(super) static SYMPTOMS: BuiltIn<Trouble> =
    catalogue!("symptoms/machine", "symptoms/network", "symptoms/waits");
pub(super) static VETOES: BuiltIn<Veto> = catalogue!("vetoes");
pub(super) static DIAGNOSTICS: BuiltIn<Shape> = catalogue!(
    "diagnostics/cpp",
    "diagnostics/dotnet",
    "diagnostics/generic",
    "diagnostics/languages",
    "diagnostics/linters",
    "diagnostics/go",
    "diagnostics/javascript",
    "diagnostics/jvm",
    "diagnostics/php",
    "diagnostics/python",
    "diagnostics/ruby",
    "diagnostics/rust"
);
pub(in crate::extract) static INFRASTRUCTURE: BuiltIn<Ending> = catalogue!("infrastructure");
pub(in crate::extract) static TRANSFERS: BuiltIn<AfterATransfer> = catalogue!("transfers");
pub(in crate::extract) static BUILDS: BuiltIn<Build> = catalogue!("builds");
pub(in crate::extract) static LINES: BuiltIn<Line> = catalogue!("lines/errors", "lines/wrappers");
pub(in crate::extract) static COMMANDS: BuiltIn<Command> = catalogue!("commands");
pub(in crate::extract) static SIGNS: BuiltIn<Sign> = catalogue!(
    "signs/broken_runs",
    "signs/reports",
    "signs/tests",
    "signs/runners/javascript",
    "signs/runners/compiled",
    "signs/runners/others"
);
pub(in crate::extract) static TASKS: BuiltIn<Task> = catalogue!("tasks");
pub(in crate::extract) static CLOSING: BuiltIn<Closing> = catalogue!("closing");

#[derive(Deserialize)]
pub(super) struct Trouble {
    pub description: String,
    #[serde(default)]
    pub of_the_machine: bool,
    #[serde(default)]
    pub only_in_downloads: bool,
    #[serde(default)]
    pub of_a_transfer: bool,
    #[serde(default)]
    pub despite_assertions: bool,
}

#[derive(Deserialize)]
pub(super) struct Veto {
    pub rules_out: Reach,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Reach {
    Line,
    Most,
    All,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(in crate::extract) struct Shape {
    pub role: Role,
    pub fallback: bool,
    pub may_be_transient: bool,
    pub beside_tests: bool,
    pub confirmed_by: Option<String>,
    pub above: Option<LazyRegex>,
    pub directly_above: Option<LazyRegex>,
    pub unless_above: Option<LazyRegex>,
    pub below: Option<LazyRegex>,
}

/// Where two patterns match one line, the earlier role wins.
#[derive(Deserialize, Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum Role {
    #[default]
    Error,
    Warning,
    Summary,
    Consequence,
}

#[derive(Deserialize)]
pub(in crate::extract) struct Ending {
    pub means: Cause,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum Cause {
    Download,
    Request,
    Transfer,
    Outage,
    Exhausted,
    Killed,
}

#[derive(Deserialize)]
pub(in crate::extract) struct AfterATransfer {
    pub is: Sequel,
}

/// Where two patterns match one line, the earlier kind wins.
#[derive(Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum Sequel {
    Definite,
    Advice,
    UnderWay,
    Recovery,
    OtherMatter,
    Consequence,
}

#[derive(Deserialize)]
pub(in crate::extract) struct Build {
    pub says: BuildLine,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum BuildLine {
    ToolCrashed,
    OtherCause,
    Passed,
    Failed,
}

#[derive(Deserialize)]
pub(in crate::extract) struct Line {
    pub is: LineKind,
}

/// Where two patterns match one line, the earlier kind wins.
#[derive(Deserialize, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum LineKind {
    Success,
    Exit,
    Epilogue,
    Frame,
    FailedTest,
    Warning,
    Tally,
    Progress,
    Error,
    Plain,
}

#[derive(Deserialize)]
pub(in crate::extract) struct Command {
    pub runs: CommandKind,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum CommandKind {
    StaticCheck,
    Build,
    Install,
    Transfer,
    SetUp,
    Gate,
    Report,
}

#[derive(Deserialize)]
pub(in crate::extract) struct Sign {
    pub shows: SignKind,
    #[serde(default)]
    pub read_by: Vec<String>,
    pub unless_a_test_says: Option<String>,
    #[serde(default)]
    pub only_beside_tests: bool,
}

/// Where two patterns match one line, the earlier kind wins.
#[derive(Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum SignKind {
    Report,
    Count,
    FailedTest,
    Crash,
}

#[derive(Deserialize)]
pub(in crate::extract) struct Task {
    pub tool: String,
    pub says: TaskLine,
    #[serde(default)]
    pub nests: bool,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum TaskLine {
    Start,
    Launch,
    FailedEnd,
    Failure,
    List,
}

#[derive(Deserialize)]
pub(in crate::extract) struct Closing {
    pub is: ClosingLine,
}

/// Where two patterns match one line, the earlier kind wins.
#[derive(Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum ClosingLine {
    FailedCheck,
    Summary,
    Harmless,
    Complaint,
}
