//! Stack traces and test names of the JVM, as Surefire, Gradle and JUnit reports print them.

use std::collections::{HashMap, HashSet};

use super::RawFailure;
use super::toolkit::{MAX_FRAMES, MAX_LINES_PER_EXCEPTION, Message};
use crate::extract::frames::Frame;
use crate::extract::identity::mask;
use crate::text::{first_line, indentation, regex};

/// The JDK, other languages' runtimes, test frameworks, build tools and libraries that most
/// projects call through.
#[rustfmt::skip]
const LIBRARIES: &[&str] = &[
    "java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "android.", "androidx.", "dalvik.",
    "kotlin.", "kotlinx.", "scala.", "groovy.", "org.codehaus.groovy.", "clojure.",
    "junit.", "org.junit.", "org.opentest4j.", "org.testng.", "org.spockframework.", "spock.", "io.kotest.", "org.scalatest.",
    "io.cucumber.", "org.robolectric.", "org.testcontainers.", "org.openqa.selenium.", "io.restassured.",
    "org.assertj.", "org.hamcrest.", "org.awaitility.", "org.mockito.", "org.powermock.", "org.easymock.", "io.mockk.",
    "org.apache.maven.", "org.apache.tools.ant.", "org.gradle.", "worker.org.gradle.", "org.jacoco.", "com.intellij.",
    "net.bytebuddy.", "javassist.", "org.aspectj.", "org.springframework.", "org.hibernate.", "com.zaxxer.hikari.",
    "com.google.common.", "com.google.gson.", "com.google.inject.", "com.google.protobuf.", "com.fasterxml.jackson.",
    "org.apache.commons.", "org.apache.http.", "org.apache.hc.", "org.apache.logging.", "org.slf4j.", "ch.qos.logback.",
    "io.netty.", "io.grpc.", "reactor.", "io.reactivex.", "okhttp3.", "okio.", "org.eclipse.jetty.", "org.glassfish.",
];

/// The failure that the trace at the start of `lines` describes, with neither name nor span.
///
/// `class` is the test's, with its package. It gives `file` and `line`, and tells a library from
/// the project that makes it.
pub(in crate::extract) fn failure_in(lines: &[&str], class: &str) -> RawFailure {
    let mut message = Message::default();
    let mut shown = Vec::new();
    let mut calls = Vec::new();
    let mut room = MAX_LINES_PER_EXCEPTION;
    let mut is_past_message = false;
    let mut suppressed_at = None;
    let mut length = 0;
    for (index, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let (text, indent) = (line.trim(), indentation(line));
        let is_cause = text.starts_with("Caused by:");
        if suppressed_at.is_some_and(|depth| indent >= depth) {
            // What went wrong while cleaning up counts, but is not the error to show.
            if Call::parse(text).is_none() && (is_cause || text.starts_with("Suppressed: ")) {
                message.push(text);
            }
        } else if let Some(call) = Call::parse(text) {
            calls.push(call);
            is_past_message = true;
        } else if is_elision(text) {
            is_past_message = true;
        } else if text.starts_with("Suppressed: ") && indent > 0 {
            suppressed_at = Some(indent);
            message.push(text);
        } else if is_past_message && !is_cause {
            break;
        } else {
            if is_cause {
                (room, is_past_message, suppressed_at) = (MAX_LINES_PER_EXCEPTION, false, None);
            }
            message.push(text);
            if room > 0 {
                shown.push(text);
                room -= 1;
            }
        }
        length = index + 1;
    }
    let own = calls
        .iter()
        .find(|call| outer_class(call.class) == outer_class(class));
    RawFailure {
        file: own
            .and_then(Call::path)
            .or_else(|| usual_path(class, &calls)),
        line: own.and_then(|call| call.line),
        // Gradle puts a cause's text on the line after its heading.
        message: message
            .text_showing(&shown)
            .reworded(|text| text.replace("Caused by:\n", "Caused by: ")),
        frames: calls
            .iter()
            .filter(|call| call.is_in_project_of(class))
            .filter_map(Call::frame)
            .take(MAX_FRAMES)
            .collect(),
        span: 0..length,
        ..RawFailure::default()
    }
}

/// Whether `line` starts as a trace does, with a class's full name and perhaps a message.
pub(super) fn starts_with_a_class(line: &str) -> bool {
    regex!(r"^(?:[\w$]+\.)+[A-Z][\w$]*(?::|$)").is_match(line)
}

/// Whether `line` is a frame of a JVM's stack trace.
pub(in crate::extract) fn is_frame(line: &str) -> bool {
    Call::parse(line.trim()).is_some_and(|call| {
        call.file.is_some() || line.ends_with(" Method)") || line.ends_with(" Source)")
    })
}

/// `package.Class.method(Types)[param]`. Either part may be empty.
pub(in crate::extract) fn test_name(class: &str, method: &str) -> String {
    // Some versions of Surefire put a method's types in braces.
    let method = regex!(r"^([\w$]+)\{([^}]*)\}").replace(method, "$1($2)");
    let method = method.strip_suffix("()").unwrap_or(&method);
    if class.is_empty() || method.is_empty() {
        format!("{class}{method}")
    } else {
        format!("{class}.{method}")
    }
}

/// `class` with its package, if a frame of `trace` shows it.
pub(super) fn qualified<'a>(class: &'a str, trace: &[&'a str]) -> &'a str {
    let mut classes = trace
        .iter()
        .filter_map(|line| Call::parse(line.trim()))
        .map(|call| outer_class(call.class));
    classes
        .find(|found| found.rsplit('.').next() == Some(class))
        .unwrap_or(class)
}

/// Folds the tries of each test into its first. It keeps their errors too, so that a timeout cannot
/// hide an assertion.
pub(super) fn one_for_each_name(tries: Vec<RawFailure>) -> Vec<RawFailure> {
    let mut tests: Vec<RawFailure> = Vec::new();
    let mut places = HashMap::new();
    let mut errors = HashSet::new();
    for attempt in tries {
        let place = *places.entry(attempt.name.clone()).or_insert(tests.len());
        let is_new_error = errors.insert((place, mask(first_line(&attempt.message))));
        match tests.get_mut(place) {
            Some(test) if is_new_error => test.message.append_error(&attempt.message),
            Some(test) => test.message.include_error(&attempt.message),
            None => tests.push(attempt),
        }
    }
    tests
}

fn is_elision(text: &str) -> bool {
    text.starts_with("... ")
        && (text.ends_with(" more") || text.ends_with(" omitted") || text.contains("Removed "))
}

fn outer_class(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}

/// Where a class that is in no frame most likely is: its package's folder, in the language of its
/// neighbours.
fn usual_path(class: &str, calls: &[Call]) -> Option<String> {
    let class = outer_class(class);
    let is_class = class
        .split('.')
        .all(|part| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_'));
    let neighbour = calls
        .iter()
        .filter(|call| call.is_in_project_of(class))
        .find_map(|call| call.file?.rsplit_once('.'));
    is_class.then(|| {
        format!(
            "{}.{}",
            class.replace('.', "/"),
            neighbour.map_or("java", |(_, extension)| extension)
        )
    })
}

struct Call<'a> {
    class: &'a str,
    method: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
}

impl<'a> Call<'a> {
    /// Reads `at loader/module@1.0/org.shop.Cart.total(Cart.java:12)`, where only the class and
    /// method are certain.
    fn parse(text: &'a str) -> Option<Self> {
        let (target, place) = text.strip_prefix("at ")?.rsplit_once('(')?;
        let (place, _) = place.split_once(')')?;
        let (class, method) = target
            .rsplit_once('.')
            .filter(|(class, _)| !class.contains(' '))?;
        let class = class.split("/0x").next()?.rsplit('/').next()?;
        let (file, line) = place
            .split_once(':')
            .map_or((place, None), |(file, line)| (file, line.parse().ok()));
        let is_source = [".java", ".kt", ".scala", ".groovy", ".clj"]
            .iter()
            .any(|extension| file.ends_with(extension));
        Some(Self {
            class,
            method,
            file: is_source.then_some(file),
            line,
        })
    }

    fn is_in_project_of(&self, test_class: &str) -> bool {
        let is_generated = ["$MockitoMock$", "CGLIB$$", "$$Lambda"]
            .iter()
            .any(|mark| self.class.contains(mark));
        let library = LIBRARIES
            .iter()
            .find(|prefix| self.class.starts_with(**prefix));
        !is_generated
            && library.is_none_or(|prefix| test_class.starts_with(prefix.trim_end_matches('.')))
    }

    /// A frame names no folders, but by convention they end with the package.
    fn path(&self) -> Option<String> {
        let file = self.file?;
        Some(self.class.rsplit_once('.').map_or_else(
            || file.to_owned(),
            |(package, _)| format!("{}/{file}", package.replace('.', "/")),
        ))
    }

    fn frame(&self) -> Option<Frame> {
        Some(Frame {
            function: Some(format!("{}.{}", self.class, self.method)),
            file: self.path()?,
            line: self.line,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(trace: &str, class: &str) -> RawFailure {
        failure_in(&trace.lines().collect::<Vec<_>>(), class)
    }

    #[test]
    fn causes_are_in_the_message_and_what_was_suppressed_or_logged_is_not() {
        let failure = read(
            "java.lang.IllegalStateException: no total
\tat java.base/java.util.Optional.orElseThrow(Optional.java:403)
\tat app//org.shop.Cart.total(Cart.java:12)
\tat org.shop.CartTest$Empty.adds up(CartTest.kt:30)
\tSuppressed: java.net.SocketException: Connection reset
\t\tat org.shop.Till.close(Till.java:4)
\tCaused by: java.io.EOFException
\t\t... 3 more
Caused by: java.lang.ArithmeticException: / by zero
\t... 2 more
INFO Connection refused",
            "org.shop.CartTest",
        );
        assert_eq!(
            failure.message,
            "java.lang.IllegalStateException: no total\nCaused by: java.lang.ArithmeticException: / by zero"
        );
        let files: Vec<_> = failure
            .frames
            .iter()
            .map(|frame| frame.file.as_str())
            .collect();
        assert_eq!(files, ["org/shop/Cart.java", "org/shop/CartTest.kt"]);
        assert_eq!(
            (failure.file.as_deref(), failure.line, failure.span),
            (Some("org/shop/CartTest.kt"), Some(30), 0..10)
        );
    }

    #[test]
    fn a_library_is_the_project_in_its_own_tests() {
        let trace = "java.lang.Error\n\tat io.netty.Pool.take(Pool.java:1)";
        assert_eq!(read(trace, "org.shop.CartTest").frames.len(), 0);
        assert_eq!(read(trace, "io.netty.PoolTest").frames.len(), 1);
    }
}
