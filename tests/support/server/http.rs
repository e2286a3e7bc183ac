//! Just enough HTTP/1.1, written by hand so that a reply can break in the ways that real ones do.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Port {
    Api,
    /// Where downloads redirect to. It must never see the token.
    Blobs,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub port: Port,
    pub method: String,
    /// With its query.
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    /// `None` once the client has hung up.
    pub(super) fn read(port: Port, stream: &mut BufReader<&TcpStream>) -> Option<Self> {
        let mut lines = stream
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        let header = |line: String| {
            line.split_once(':')
                .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        };
        let headers: BTreeMap<_, _> = lines.filter_map(header).collect();
        let mut body = vec![
            0;
            headers
                .get("content-length")
                .map_or(Some(0), |length| length.parse().ok())?
        ];
        stream.read_exact(&mut body).ok()?;
        Some(Self {
            port,
            method: words.next()?,
            path: words.next()?,
            headers,
            body: String::from_utf8(body).ok()?,
        })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn has_authorization(&self) -> bool {
        self.headers.contains_key("authorization")
    }

    pub fn is_graphql(&self) -> bool {
        self.path.ends_with("/graphql")
    }

    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.is_graphql()
    }

    pub fn without_query(&self) -> &str {
        self.path
            .split_once('?')
            .map_or(&self.path, |(path, _)| path)
    }

    pub fn parameters(&self) -> url::form_urlencoded::Parse<'_> {
        url::form_urlencoded::parse(
            self.path
                .split_once('?')
                .map_or("", |(_, query)| query)
                .as_bytes(),
        )
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        self.parameters()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

pub(super) struct Response {
    pub status: u16,
    pub headers: BTreeMap<&'static str, String>,
    pub body: Vec<u8>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delivery {
    Whole,
    ResetMidBody,
    Lost,
}

impl Response {
    pub fn bytes(status: u16, body: Vec<u8>) -> Self {
        Self {
            status,
            headers: BTreeMap::new(),
            body,
            delivery: Delivery::Whole,
        }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::bytes(status, body.to_string().into_bytes())
            .header("content-type", "application/json; charset=utf-8")
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(
            status,
            &json!({ "message": message, "status": status.to_string() }),
        )
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn redirect(status: u16, location: String) -> Self {
        Self::bytes(status, Vec::new()).header("location", location)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.insert(name, value.to_string());
        self
    }

    /// An error means that the connection is over.
    pub fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let head = format!(
            "HTTP/1.1 {} \r\n{headers}content-length: {}\r\n\r\n",
            self.status,
            self.body.len()
        );
        match self.delivery {
            Delivery::Whole => return stream.write_all(&[head.as_bytes(), &self.body].concat()),
            Delivery::ResetMidBody if self.body.is_empty() => {
                stream.write_all(&head.as_bytes()[..head.len() / 2])?
            }
            Delivery::ResetMidBody => {
                stream.write_all(&[head.as_bytes(), &self.body[..self.body.len() / 2]].concat())?
            }
            Delivery::Lost => {}
        }
        // Closing without lingering sends a reset.
        socket2::SockRef::from(stream).set_linger(Some(Duration::ZERO))?;
        Err(io::ErrorKind::ConnectionReset.into())
    }
}
