//! Runs the real binary in a home of its own, where the only GitHub is on the loopback interface.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fmt, fs, process};

use serde_json::Value;
use socket2::{Domain, Socket, Type};
use tempfile::TempDir;

use super::providers::ORIGINS;
use super::server::TOKEN;
use super::{Server, World};

/// Only so that a hang fails its test instead of the whole suite.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Windows needs the first for sockets, and coverage tools the second.
const INHERITED: [&str; 2] = ["SYSTEMROOT", "LLVM_PROFILE_FILE"];

/// The default report on one pull request of `world`.
pub fn classify(world: World, number: u64) -> Report {
    let server = Server::start(world);
    Product::new(&server).run([number.to_string()]).report()
}

/// Its cache and files last from one run to the next.
pub struct Product {
    home: TempDir,
    api_url: String,
    variables: BTreeMap<&'static str, OsString>,
}

impl Product {
    /// With the server's token in `GH_TOKEN`, and `acme/shop` in `GH_REPO`.
    pub fn new(server: &Server) -> Self {
        Self::talking_to(server.api_url())
    }

    /// Its GitHub is a loopback port on which nothing listens.
    pub fn offline() -> Self {
        Self::talking_to(closed_port())
    }

    fn talking_to(api_url: String) -> Self {
        let home = TempDir::new().expect("a temporary folder can be made");
        let folder = |name: &str| {
            fs::create_dir_all(home.path().join(name)).expect("the home is writable");
            home.path().join(name).into_os_string()
        };
        folder("project");
        let mut variables = BTreeMap::from([
            ("GH_TOKEN", TOKEN.into()),
            ("GH_REPO", "acme/shop".into()),
            ("HOME", home.path().into()),
            ("USERPROFILE", home.path().into()),
            ("XDG_CACHE_HOME", folder("cache")),
            ("XDG_CONFIG_HOME", folder("config")),
            ("XDG_DATA_HOME", folder("data")),
            ("PATH", folder_with_only_git(folder("bin").into()).into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_CEILING_DIRECTORIES", home.path().into()),
        ]);
        // So that no test can reach a real CI system.
        variables.extend(ORIGINS.map(|(name, _)| (name, closed_port().into())));
        variables.extend(
            INHERITED
                .into_iter()
                .filter_map(|name| Some((name, env::var_os(name)?))),
        );
        Self {
            home,
            api_url,
            variables,
        }
    }

    /// `GITHUB_API_URL` cannot be changed, so that no test can reach a real host.
    pub fn env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name, value.into());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.variables.remove(name);
        self
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A path under the working directory.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.home().join("project").join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a file has a folder"))
            .expect("the home is writable");
        fs::write(path, contents).expect("the home is writable");
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).expect("the file was written")
    }

    /// Runs git in the working directory.
    pub fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) {
        let output = self
            .scrubbed("git")
            .args(arguments)
            .output()
            .expect("git is installed");
        assert!(
            output.status.success(),
            "git failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    /// For a test that must hold the running process.
    pub fn command(&self) -> process::Command {
        self.scrubbed(env!("CARGO_BIN_EXE_ci-flake-classifier"))
    }

    /// Any program, in the same home and environment.
    pub fn scrubbed(&self, program: &str) -> process::Command {
        let mut command = process::Command::new(program);
        command
            .env_clear()
            .envs(&self.variables)
            .env("GITHUB_API_URL", &self.api_url)
            .current_dir(self.path(""));
        command
    }

    pub fn run(&self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Outcome {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(
        &self,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        input: &str,
    ) -> Outcome {
        let mut command = assert_cmd::Command::from_std(self.command());
        command
            .args(arguments.into_iter().map(Into::into))
            .write_stdin(input)
            .timeout(TIME_LIMIT);
        let output = command.output().expect("the binary starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Outcome {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

/// The address of a port that is bound and not listening, so that it refuses connections and nobody else can take it.
fn closed_port() -> String {
    static SOCKET: LazyLock<Socket> = LazyLock::new(|| {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).expect("a socket opens");
        socket
            .bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())
            .expect("a loopback port is free");
        socket
    });
    let address = SOCKET.local_addr().ok().and_then(|its| its.as_socket());
    format!("http://{}", address.expect("the socket is bound"))
}

/// Keeps `gh`, and with it the developer's own token, off the path. On Windows git has a folder to itself.
fn folder_with_only_git(empty: PathBuf) -> PathBuf {
    let name = format!("git{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    match env::split_paths(&path).find(|folder| folder.join(&name).is_file()) {
        #[cfg(unix)]
        Some(folder) => {
            std::os::unix::fs::symlink(folder.join(&name), empty.join(&name))
                .expect("the home is writable");
            empty
        }
        #[cfg(not(unix))]
        Some(folder) => folder,
        None => empty,
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON ({error}): {self:#?}"),
        }
    }

    /// What a run that succeeded printed.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    /// The report of a run that succeeded.
    #[track_caller]
    pub fn report(&self) -> Report {
        assert_eq!(self.code, Some(0), "{self:#?}");
        Report(self.json())
    }

    /// The message of a run that gave no answer in the documented way: exit code 2, and `{"error": …}` alone.
    #[track_caller]
    pub fn error(&self) -> String {
        assert_eq!(self.code, Some(2), "{self:#?}");
        let json = self.json();
        assert_eq!(
            json.as_object().map(|members| members.len()),
            Some(1),
            "{self:#?}"
        );
        json["error"]
            .as_str()
            .expect("the error is a string")
            .to_owned()
    }
}

#[derive(PartialEq)]
pub struct Report(pub Value);

impl Report {
    #[track_caller]
    pub fn check(&self, name: &str) -> &Value {
        match self["classifications"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|entry| entry["check_name"] == name)
        {
            Some(entry) => entry,
            None => panic!("the report has no check `{name}`: {self:?}"),
        }
    }

    /// A check's classification, cause and action, as in `genuine change fix`. One that is held
    /// has `held` for `suspected_flaky`, so that no test takes it for cleared.
    #[track_caller]
    pub fn verdict(&self, name: &str) -> String {
        let check = self.check(name);
        let mut words = ["classification", "cause", "action"]
            .map(|field| check[field].as_str().unwrap_or_default());
        if words[0] == "suspected_flaky" && self.counter_signals(name).contains(&"within_reach") {
            words[0] = "held";
        }
        words.join(" ")
    }

    /// Each as its type and strength, as in `symptom moderate`.
    #[track_caller]
    pub fn signals(&self, name: &str) -> Vec<String> {
        let signals = &self.check(name)["signals"];
        let pairs = column(signals, "type")
            .into_iter()
            .zip(column(signals, "strength"));
        pairs
            .map(|(kind, strength)| format!("{kind} {strength}"))
            .collect()
    }

    #[track_caller]
    pub fn counter_signals(&self, name: &str) -> Vec<&str> {
        column(&self.check(name)["counter_signals"], "type")
    }

    /// One field of each entry of a top-level list.
    pub fn each(&self, list: &str, field: &str) -> Vec<&str> {
        column(&self[list], field)
    }
}

fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(|entry| entry[field].as_str())
        .collect()
}

impl std::ops::Index<&str> for Report {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.0[field]
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:#}", self.0)
    }
}
