//! Reads a shell script far enough to tell in which order its commands run. Nothing is expanded.

use std::iter::Peekable;
use std::vec;

use crate::text::regex;

/// What is nested deeper is not read.
const MAX_DEPTH: usize = 40;

pub(super) struct Statement {
    pub node: Node,
    /// What joins it to the next one.
    pub joint: Joint,
}

pub(super) enum Node {
    Command(Vec<String>),
    Group(Vec<Statement>),
    Subshell(Vec<Statement>),
    /// The branches of an `if` or a `case`.
    Choice(Vec<Vec<Statement>>),
    Loop(Vec<Statement>),
    Function(String, Box<Node>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joint {
    End,
    And,
    /// Also after a condition or a background job, whose failure ends no script either.
    Or,
    Pipe,
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    Joint(Joint),
    Open,
    Close,
    EndOfCase,
}

pub(super) fn parse(script: &str) -> Vec<Statement> {
    let mut parser = Parser(tokens(script).into_iter().peekable());
    let mut statements = Vec::new();
    // A closing word that closes nothing is passed over.
    while parser.0.peek().is_some() {
        statements.extend(parser.block(0).0);
    }
    statements
}

struct Parser(Peekable<vec::IntoIter<Token>>);

impl Parser {
    /// The statements up to a closing token, and that token if it is a word.
    fn block(&mut self, depth: usize) -> (Vec<Statement>, Option<String>) {
        let mut statements = Vec::new();
        while let Some(token) = self.0.next() {
            let node = match token {
                Token::Joint(_) => continue,
                Token::Close | Token::EndOfCase => break,
                Token::Word(word) if closes_a_block(&word) => return (statements, Some(word)),
                token => self.node(token, depth + 1),
            };
            let joint = match self.0.next_if(|next| matches!(next, Token::Joint(_))) {
                Some(Token::Joint(joint)) => joint,
                _ => Joint::End,
            };
            statements.push(Statement { node, joint });
        }
        (statements, None)
    }

    fn node(&mut self, first: Token, depth: usize) -> Node {
        if depth > MAX_DEPTH {
            return Node::Group(Vec::new());
        }
        let Token::Word(word) = first else {
            return Node::Subshell(self.block(depth).0);
        };
        let node = match word.as_str() {
            "{" => Node::Group(self.block(depth).0),
            "if" => self.conditional(depth),
            "case" => self.cases(depth),
            "for" | "while" | "until" => {
                self.block(depth);
                Node::Loop(self.block(depth).0)
            }
            _ => return self.command_or_function(word, depth),
        };
        // Its redirections.
        self.words();
        node
    }

    fn conditional(&mut self, depth: usize) -> Node {
        let condition = Node::Group(self.block(depth).0);
        let (then, end) = self.block(depth);
        let otherwise = match end.as_deref() {
            Some("else") => self.block(depth).0,
            Some("elif") => vec![Statement {
                node: self.node(Token::Word("if".to_owned()), depth + 1),
                joint: Joint::End,
            }],
            _ => Vec::new(),
        };
        let choice = Node::Choice(vec![then, otherwise]);
        let parts = [(condition, Joint::Or), (choice, Joint::End)];
        Node::Group(parts.map(|(node, joint)| Statement { node, joint }).into())
    }

    fn cases(&mut self, depth: usize) -> Node {
        let end = Token::Word("esac".to_owned());
        let mut branches = Vec::new();
        // Each pattern ends in a parenthesis.
        while self.0.find(|its| *its == Token::Close || *its == end) == Some(Token::Close) {
            let (branch, closing_word) = self.block(depth);
            branches.push(branch);
            if closing_word.is_some() {
                break;
            }
        }
        Node::Choice(branches)
    }

    fn command_or_function(&mut self, first: String, depth: usize) -> Node {
        let has_keyword = first == "function";
        let name = match self.0.next_if(|_| has_keyword) {
            Some(Token::Word(name)) => name,
            _ => first,
        };
        let has_parentheses = self.0.next_if_eq(&Token::Open).is_some();
        if !has_keyword && !has_parentheses {
            return Node::Command([vec![name], self.words()].concat());
        }
        self.0.next_if_eq(&Token::Close);
        let body = match self.0.find(|its| !matches!(its, Token::Joint(_))) {
            Some(token) => self.node(token, depth + 1),
            None => Node::Group(Vec::new()),
        };
        Node::Function(name, Box::new(body))
    }

    fn words(&mut self) -> Vec<String> {
        let mut words = Vec::new();
        while let Some(Token::Word(word)) = self.0.next_if(|its| matches!(its, Token::Word(_))) {
            words.push(word);
        }
        words
    }
}

fn closes_a_block(word: &str) -> bool {
    ["then", "else", "elif", "fi", "do", "done", "esac", "}"].contains(&word)
}

fn tokens(script: &str) -> Vec<Token> {
    let token = regex!(concat!(
        r"#.*|;;|&&|\|\||&>+|\[\[ (?s:.*?) \]\]|\(\([^()]*\)\)",
        // A word, with its quotes, substitutions, arrays and redirections.
        r#"|(?:'[^']*'|"(?:\$\([^()]*\)|[^"\\]|\\(?s:.))*"|`[^`]*`|\$\{[^}]*\}|[<>]&"#,
        r"|[$=<>]\((?:[^()]|\([^()]*\))*\)|\\.|[^\s;&|()])+",
        r"|[\n;&|()]",
    ));
    let script = without_here_documents(script).replace("\\\n", " ");
    let texts = token.find_iter(&script).map(|found| found.as_str());
    texts
        .filter(|text| !text.starts_with('#'))
        .map(|text| match text {
            "\n" | ";" => Token::Joint(Joint::End),
            "&&" => Token::Joint(Joint::And),
            "||" | "&" => Token::Joint(Joint::Or),
            "|" => Token::Joint(Joint::Pipe),
            "(" => Token::Open,
            ")" => Token::Close,
            ";;" => Token::EndOfCase,
            word => Token::Word(unquoted(word)),
        })
        .collect()
}

fn unquoted(word: &str) -> String {
    let quoted = regex!(r#"'([^']*)'|"((?:\$\([^()]*\)|[^"\\]|\\(?s:.))*)""#);
    quoted.replace_all(word, "$1$2").replace("\\\"", "\"")
}

fn without_here_documents(script: &str) -> String {
    let start = regex!(r#"^[^#]*[^<#]<<-? *['"]?([A-Za-z_]\w*)"#);
    let mut kept = String::new();
    let mut lines = script.lines();
    while let Some(line) = lines.next() {
        kept.extend([line, "\n"]);
        if let Some(found) = start.captures(line) {
            lines.find(|line| line.trim() == &found[1]);
        }
    }
    kept
}
