//! The command that runs one test again, as a list of arguments.
//!
//! Names come from a stranger's log. They are only ever a value, and never something that a runner takes for a flag.

use regex::escape;

pub(crate) struct Test<'a> {
    pub runner: &'a str,
    pub name: &'a str,
    pub file: Option<&'a str>,
    pub scope: Option<&'a str>,
}

/// `None` where the runner has no way to pick the test, or the log does not say enough.
pub(crate) fn command(
    Test {
        runner,
        name,
        file,
        scope,
    }: Test,
) -> Option<Vec<String>> {
    let is_a_value = |text: &&str| {
        !text.is_empty() && !text.starts_with(['-', '@', '+']) && !text.contains(char::is_control)
    };
    let name = Some(name).filter(is_a_value)?;
    let file = file
        .filter(is_a_value)
        .filter(|file| !file.starts_with('/') && !file.contains(".."));
    let scope = scope.filter(is_a_value);
    // JavaScript's runners match a title after its suites and a space, and reject an escaped `-`, `&`, `#` or `~`.
    let title = crate::text::regex!(r"[\\^$.*+?()\[\]{}|/]")
        .replace_all(&name.replace(" > ", " "), r"\$0")
        .into_owned();
    let without_case = name
        .split(['[', '(', '{'])
        .next()
        .unwrap_or(name)
        .trim_end();
    let words = |words: &[&str]| Some(words.iter().map(|word| (*word).to_owned()).collect());
    match runner {
        _ if Some(name) == file => None,
        "pytest" => words(&[
            "pytest",
            &format!(
                "{}::{}",
                file?,
                if name.contains('<') {
                    without_case
                } else {
                    name
                }
            ),
        ]),
        "unittest" => words(&["python", "-m", "unittest", without_case]),
        "jest" => words(&[
            "npx",
            "jest",
            file?,
            &format!("--testNamePattern=^{title}$"),
        ]),
        "vitest" => words(&[
            "npx",
            "vitest",
            "run",
            file?,
            &format!("--testNamePattern=^ ?{title}$"),
        ]),
        "mocha" => words(&["npx", "mocha", file?, &format!("--grep=^{title}$")]),
        "playwright" => words(&[
            "npx",
            "playwright",
            "test",
            file?,
            "--retries=0",
            &format!("--grep= {title}$"),
        ]),
        "cypress" => words(&["npx", "cypress", "run", &format!("--spec={}", file?)]),
        "node-test" => words(&[
            "node",
            "--test",
            &format!("--test-name-pattern=^{title}$"),
            file?,
        ]),
        "go-test" | "gotestsum" => {
            let levels: Vec<String> = name
                .split('/')
                .map(|level| format!("^{}$", escape(level)))
                .collect();
            let package =
                scope.filter(|package| !package.contains("..") && !package.starts_with('/'))?;
            let is_whole = package
                .split('/')
                .next()
                .is_some_and(|host| host.contains('.'))
                || runner == "go-test";
            words(&[
                "go",
                "test",
                "-count=1",
                &format!("-run={}", levels.join("/")),
                &if is_whole {
                    package.to_owned()
                } else {
                    format!("./{package}")
                },
            ])
        }
        "ginkgo" => words(&["ginkgo", "-r", &format!("--focus={}", escape(name))]),
        "cargo test" if name.contains(" - ") => {
            words(&["cargo", "test", "--workspace", "--doc", "--", file?])
        }
        "cargo test" => words(&["cargo", "test", "--workspace", "--", "--exact", name]),
        "nextest" => words(&[
            "cargo",
            "nextest",
            "run",
            "--workspace",
            "--retries=0",
            "--",
            "--exact",
            name,
        ]),
        "surefire" => {
            let (class, method) = without_case.rsplit_once('.')?;
            words(&[
                "mvn",
                "test",
                &format!("-Dtest={class}#{method}"),
                "-Dsurefire.failIfNoSpecifiedTests=false",
            ])
        }
        "gradle" => words(&[
            "./gradlew",
            "cleanTest",
            "test",
            "--no-build-cache",
            &format!("--tests=*{without_case}"),
        ]),
        "rspec" => words(&[
            "bundle",
            "exec",
            "rspec",
            file?,
            &format!("--example={name}"),
        ]),
        "minitest" => words(&[
            "bundle",
            "exec",
            "ruby",
            "-Itest",
            file?,
            &format!("--name={name}"),
        ]),
        "phpunit" => words(&[
            "vendor/bin/phpunit",
            &format!("--filter={}", escape(name.split(" with data set").next()?)),
        ]),
        "dotnet test" => words(&[
            "dotnet",
            "test",
            "--filter",
            &format!("FullyQualifiedName~{without_case}"),
        ]),
        "ctest" => words(&[
            "ctest",
            "--output-on-failure",
            "-R",
            &format!("^{}$", escape(scope.unwrap_or(name))),
        ]),
        "bazel" => words(&[
            "bazel",
            "test",
            "--nocache_test_results",
            "--",
            scope.unwrap_or(name),
        ]),
        _ => None,
    }
}

/// A line for a POSIX shell that repeats `command`.
pub(crate) fn repeat_line(command: &[String]) -> String {
    let words: Vec<String> = command
        .iter()
        .map(|word| crate::text::shell_word(word))
        .collect();
    format!("ci-flake-classifier repeat -k 20 -- {}", words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(runner: &str, name: &str, file: &str) -> Option<String> {
        let command = command(Test {
            runner,
            name,
            file: Some(file),
            scope: Some("example.com/shop/cart"),
        })?;
        Some(repeat_line(&command).split_once(" -- ")?.1.to_owned())
    }

    #[test]
    fn a_command_picks_exactly_its_test() {
        assert_eq!(
            line("pytest", "TestCart::test_a[ipv4]", "tests/t.py").unwrap(),
            "pytest 'tests/t.py::TestCart::test_a[ipv4]'"
        );
        assert_eq!(
            line("jest", "cart > adds (1-2)", "a.test.js").unwrap(),
            r"npx jest a.test.js '--testNamePattern=^cart adds \(1-2\)$'"
        );
        assert_eq!(
            line("go-test", "TestA/cold", "a_test.go").unwrap(),
            "go test -count=1 '-run=^TestA$/^cold$' example.com/shop/cart"
        );
    }

    #[test]
    fn a_name_from_a_log_is_never_a_flag_a_path_outside_or_a_shells_word() {
        assert_eq!(line("cargo test", "--config=evil", "a.rs"), None);
        for file in ["-pevil", "../../evil.py", "/etc/evil.py", "@arguments"] {
            assert_eq!(line("pytest", "test_a", file), None);
        }
        assert_eq!(
            line("pytest", "test_a['; $(id)]", "t.py").unwrap(),
            r"pytest 't.py::test_a['\''; $(id)]'"
        );
    }
}
