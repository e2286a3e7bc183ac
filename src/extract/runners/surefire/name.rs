//! The ways in which Surefire's versions and providers name a test.

use std::fmt;

use crate::extract::runners::java;
use crate::text::regex;

pub(super) struct TestName<'a> {
    pub class: &'a str,
    /// With its parameters. Empty where the class failed as a whole.
    method: &'a str,
}

impl<'a> TestName<'a> {
    /// `running` is the class to assume where `title` names none.
    pub fn parse(title: &'a str, running: &'a str) -> Self {
        let (class, method) = if title.is_empty() || title == running {
            (running, "")
        } else {
            class_in_parentheses(title, running)
                .or_else(|| class_first(title, running))
                .unwrap_or((running, title))
        };
        // TestNG numbers a method's invocations, and retries move the numbers.
        let method = regex!(r"\(\d+\)$")
            .find(method)
            .map_or(method, |number| &method[..number.start()]);
        Self { class, method }
    }
}

/// `method[param](org.shop.CartTest)`, which JUnit 5's `method(String)` resembles.
fn class_in_parentheses<'a>(title: &'a str, running: &str) -> Option<(&'a str, &'a str)> {
    let (method, class) = title.strip_suffix(')')?.rsplit_once('(')?;
    let is_class = class == running || regex!(r"^(?:[\w$]+\.)+[A-Za-z][\w$]*$").is_match(class);
    let method = method
        .strip_prefix(class)
        .map_or(method, |rest| rest.trim_start_matches('.'));
    is_class.then_some((class, method))
}

/// `org.shop.CartTest.method[param]`, or only the class.
fn class_first<'a>(title: &'a str, running: &'a str) -> Option<(&'a str, &'a str)> {
    if let Some(method) = title
        .strip_prefix(running)
        .and_then(|rest| rest.strip_prefix('.'))
    {
        return Some((running, method));
    }
    let groups = regex!(r"^((?:[a-z_][\w$]*\.)*[A-Z][\w$]*)(?:\.(.+))?$").captures(title)?;
    let (class, method) = (
        groups.get(1)?.as_str(),
        groups.get(2).map_or("", |method| method.as_str()),
    );
    title.contains('.').then_some((class, method))
}

impl fmt::Display for TestName<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&java::test_name(self.class, self.method))
    }
}
