//! Would failed tests end a script before its work is done? That is so in `jest && tsc`, after
//! `set -e`, and with `|| exit`.

use std::collections::HashMap;

use super::programs::{from_the_program, is_a_comparison, is_in, is_inert};
use super::scripts::{Place, Scripts};
use super::shell::{Joint, Node, Statement};
use super::{MAX_QUOTED_BYTES, Sign};
use crate::text::{regex, shorten};

/// It ends a function that calls itself.
const MAX_DEPTH: usize = 60;

/// One shell, as it goes through a script.
pub(super) struct Shell<'a> {
    scripts: &'a mut Scripts,
    place: Place,
    /// `set -e`.
    exits_on_error: bool,
    functions: HashMap<&'a str, &'a Node>,
}

/// What is known on the way to a statement.
#[derive(Clone, Copy, Default)]
struct Before {
    /// An `exit` from here on may be the answer to failed tests.
    follows_tests: bool,
    /// Failed tests keep it from running.
    is_left_out: bool,
    /// A `||` or an `if` takes its failure, so `set -e` does not.
    is_guarded: bool,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Effect {
    runs_tests: bool,
    /// Its status may be that of failed tests.
    fails: bool,
    /// Failed tests end the script here.
    ends_script: bool,
}

impl<'a> Shell<'a> {
    pub fn new(scripts: &'a mut Scripts, place: Place, exits_on_error: bool) -> Self {
        Self {
            scripts,
            place,
            exits_on_error,
            functions: HashMap::new(),
        }
    }

    /// Whether `script` runs tests.
    pub fn follow(mut self, script: &'a [Statement]) -> Result<bool, Sign> {
        Ok(self.statements(script, Before::default())?.runs_tests)
    }

    fn statements(&mut self, statements: &'a [Statement], outer: Before) -> Result<Effect, Sign> {
        let mut all = Effect::default();
        // The status so far may be that of failed tests.
        let mut is_failing = false;
        let mut previous: Option<&Statement> = None;
        for statement in statements {
            let joint = previous.map_or(Joint::End, |its| its.joint);
            if joint == Joint::End && all.runs_tests && starts_with(statement, "exit return") {
                // What follows is left out whether or not the tests pass.
                all.ends_script = false;
                all.fails = starts_with(statement, "return");
                break;
            }
            // In `cd web || exit`, the exit has nothing to do with earlier tests.
            let is_about_tests =
                joint == Joint::End || is_failing || previous.is_some_and(compares);
            let before = Before {
                follows_tests: is_about_tests && (outer.follows_tests || all.runs_tests),
                is_left_out: outer.is_left_out
                    || all.ends_script
                    || (is_failing && joint == Joint::And),
                is_guarded: outer.is_guarded || matches!(statement.joint, Joint::And | Joint::Or),
                depth: outer.depth + 1,
            };
            let effect = self.node(&statement.node, before)?;
            all.runs_tests |= effect.runs_tests;
            is_failing = effect.fails || (is_failing && matches!(joint, Joint::And | Joint::Pipe));
            if effect.runs_tests && starts_with(statement, "exec") {
                all.fails = false;
                break;
            }
            all.fails = is_failing;
            let exits = self.exits_on_error && !before.is_guarded && statement.joint == Joint::End;
            all.ends_script |= !before.is_left_out && (effect.ends_script || (is_failing && exits));
            is_failing &= statement.joint != Joint::End;
            previous = Some(statement);
        }
        Ok(all)
    }

    fn node(&mut self, node: &'a Node, before: Before) -> Result<Effect, Sign> {
        if before.depth > MAX_DEPTH || !self.scripts.take_a_step() {
            return Ok(Effect::default());
        }
        match node {
            Node::Command(words) => self.command(words, before),
            Node::Group(statements) => self.statements(statements, before),
            Node::Subshell(statements) => {
                let outside = (self.place.clone(), self.exits_on_error);
                let effect = self.statements(statements, before)?;
                (self.place, self.exits_on_error) = outside;
                Ok(Effect {
                    fails: effect.runs_tests,
                    ends_script: false,
                    ..effect
                })
            }
            Node::Choice(branches) => {
                let mut any = Effect::default();
                for branch in branches {
                    let effect = self.statements(branch, before)?;
                    any.runs_tests |= effect.runs_tests;
                    any.fails |= effect.fails;
                    any.ends_script |= effect.ends_script;
                }
                Ok(any)
            }
            Node::Loop(body) => {
                let effect = self.statements(body, before)?;
                if effect.runs_tests && effect.ends_script {
                    return Err("failed tests end a loop of its script".to_owned());
                }
                Ok(effect)
            }
            Node::Function(name, body) => {
                self.functions.insert(name, body);
                Ok(Effect::default())
            }
        }
    }

    fn command(&mut self, all_words: &[String], before: Before) -> Result<Effect, Sign> {
        self.scripts.note_files(all_words, &self.place);
        let words = from_the_program(all_words);
        let Some((program, arguments)) = words.split_first() else {
            return Ok(Effect::default());
        };
        if let Some(body) = self.functions.get(program.as_str()).copied() {
            let depth = before.depth + 1;
            let mut effect = self.node(body, Before { depth, ..before })?;
            // It may be a wrapper, as in `retry pytest`.
            if self.scripts.follow_command(arguments, &self.place)? {
                (effect.runs_tests, effect.fails) = (true, true);
            }
            return Ok(effect);
        }
        if before.is_left_out && !is_inert(words) {
            let command = shorten(&words.join(" "), MAX_QUOTED_BYTES);
            return Err(format!("`{command}` runs only after tests that pass"));
        }
        match (program.as_str(), arguments) {
            ("set", _) => self.exits_on_error = exits_on_error(arguments, self.exits_on_error),
            ("cd" | "pushd", [folder, ..]) => self.place.folder.push(folder),
            _ => {}
        }
        let is_a_success = arguments.first().is_some_and(|code| code == "0");
        let runs_tests = self.scripts.follow_command(words, &self.place)?;
        Ok(Effect {
            runs_tests,
            fails: runs_tests,
            ends_script: before.follows_tests
                && is_in("exit return break", program)
                && !is_a_success,
        })
    }
}

/// Whether a shell exits on an error once it has these `options`.
pub(super) fn exits_on_error(options: &[String], so_far: bool) -> bool {
    let mut exits = so_far;
    let mut turns_on = true;
    for option in options {
        if option.starts_with(['-', '+']) {
            turns_on = option.starts_with('-');
        }
        if regex!(r"^(?:[-+][a-zA-Z]*e[a-zA-Z]*|errexit)$").is_match(option) {
            exits = turns_on;
        }
    }
    exits
}

fn program_of(statement: &Statement) -> Option<&str> {
    match &statement.node {
        Node::Command(words) => from_the_program(words).first().map(String::as_str),
        _ => None,
    }
}

fn starts_with(statement: &Statement, programs: &str) -> bool {
    program_of(statement).is_some_and(|program| is_in(programs, program))
}

/// Whether it may look at a status that was saved.
fn compares(statement: &Statement) -> bool {
    match &statement.node {
        Node::Group(statements) => statements.iter().any(compares),
        _ => program_of(statement).is_some_and(is_a_comparison),
    }
}
