//! Which GitHub to talk to, which repository, and with what token.

use std::fmt;
use std::process::{Command, Stdio};

use secrecy::SecretString;
use url::Url;

use crate::text::decode;

const PUBLIC_HOST: &str = "github.com";

#[derive(Debug, thiserror::Error)]
pub(crate) enum HostError {
    #[error(
        "{variable} is not an http or https address. Set it to something like \
         https://github.example.com/api/v3, or unset it."
    )]
    BadUrl { variable: &'static str },
    #[error(
        "GITHUB_GRAPHQL_URL is not on the host of GITHUB_API_URL, and a token is for one host. \
         Set both, or neither."
    )]
    TwoHosts,
    #[error(
        "No GitHub token was found for {0}. Set GH_TOKEN, or run `gh auth login`. Logs need one \
         even in a public repository."
    )]
    NoToken(String),
    #[error("The token in {0} holds a space or a character that no token has. Copy it again.")]
    MalformedToken(&'static str),
    #[error("The token in {0} is empty. Logs need one even in a public repository.")]
    EmptyToken(&'static str),
}

#[derive(Debug, Clone)]
pub(crate) struct Host {
    pub(super) api: Url,
    pub(super) graphql: Url,
    /// The host of the web pages, where it is known.
    web: Option<String>,
}

fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn url_in_variable(name: &'static str) -> Result<Option<Url>, HostError> {
    let Some(text) = variable(name) else {
        return Ok(None);
    };
    let url = web_url(&text).ok_or(HostError::BadUrl { variable: name })?;
    Ok(Some(url))
}

fn web_url(text: &str) -> Option<Url> {
    let url = Url::parse(text.trim_end_matches('/')).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

/// GitHub's own hosts have their API on a host of its own. An Enterprise Server has not.
fn is_hosted_by_github(name: &str) -> bool {
    name == PUBLIC_HOST || name.ends_with(".ghe.com")
}

impl Host {
    /// A host's name, the address of its web pages, or the address of its REST API.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let Some(url) = web_url(text) else {
            return Self::of_name(text);
        };
        let is_a_web_page =
            url.scheme() == "https" && url.path() == "/" && !url.host_str()?.starts_with("api.");
        if is_a_web_page {
            Self::of_name(text)
        } else {
            Self::of_api(url)
        }
    }

    fn of_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let name = name.trim_start_matches("https://").trim_end_matches('/');
        let api = if name.is_empty() || name.contains("://") {
            return None;
        } else if is_hosted_by_github(name) {
            format!("https://api.{name}")
        } else {
            format!("https://{name}/api/v3")
        };
        Some(Self {
            web: Some(name.to_owned()),
            ..Self::of_api(web_url(&api)?)?
        })
    }

    fn of_api(api: Url) -> Option<Self> {
        // Enterprise Server serves GraphQL beside `/api/v3`, not under it.
        let root = api.as_str().trim_end_matches('/').trim_end_matches("/v3");
        Some(Self {
            graphql: web_url(&format!("{root}/graphql"))?,
            api,
            web: None,
        })
    }

    pub fn from_environment() -> Result<Self, HostError> {
        let mut host = match url_in_variable("GITHUB_API_URL")? {
            Some(api) => {
                let web = url_in_variable("GITHUB_SERVER_URL")?;
                let variable = "GITHUB_API_URL";
                Self {
                    web: web.and_then(|url| url.host_str().map(str::to_owned)),
                    ..Self::of_api(api).ok_or(HostError::BadUrl { variable })?
                }
            }
            None => {
                let name = variable("GH_HOST").unwrap_or(PUBLIC_HOST.to_owned());
                let variable = "GH_HOST";
                Self::of_name(&name).ok_or(HostError::BadUrl { variable })?
            }
        };
        if let Some(graphql) = url_in_variable("GITHUB_GRAPHQL_URL")? {
            host.graphql = graphql;
        }
        if host.graphql.origin() != host.api.origin() {
            return Err(HostError::TwoHosts);
        }
        Ok(host)
    }

    /// The name that people and `gh` know the host by.
    pub fn name(&self) -> &str {
        let of_api = self.api.host_str().unwrap_or_default();
        let of_api = of_api.trim_start_matches("api.");
        self.web.as_deref().unwrap_or(of_api)
    }

    /// The name, where `gh` would need to be told it.
    pub fn enterprise_name(&self) -> Option<&str> {
        self.web.as_deref().filter(|name| *name != PUBLIC_HOST)
    }

    /// Whether an address on `web_host` is one of this GitHub's. An API address alone may be a
    /// proxy for github.com.
    pub fn serves(&self, web_host: &str) -> bool {
        let web_host = web_host.to_lowercase();
        let web_host = web_host
            .trim_start_matches("www.")
            .trim_start_matches("ssh.");
        self.name().split(':').next() == Some(web_host)
            || (self.web.is_none() && web_host == PUBLIC_HOST)
    }

    pub(super) fn rest_url(&self, path: &str) -> String {
        format!("{}{path}", self.api.as_str().trim_end_matches('/'))
    }
}

/// A token, which neither `Debug` nor `Display` can print.
pub(crate) struct Token {
    pub(super) secret: SecretString,
    /// Where it came from.
    pub source: &'static str,
}

impl Token {
    pub fn new(secret: &str, source: &'static str) -> Result<Self, HostError> {
        let secret = secret.trim();
        if secret.is_empty() {
            return Err(HostError::EmptyToken(source));
        }
        if !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(HostError::MalformedToken(source));
        }
        Ok(Self {
            secret: secret.into(),
            source,
        })
    }

    pub fn from_environment(host: &Host) -> Result<Self, HostError> {
        let mut names = Vec::new();
        if !is_hosted_by_github(host.name()) {
            names.extend(["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]);
        }
        names.extend(["GH_TOKEN", "GITHUB_TOKEN"]);
        for name in names {
            if let Some(secret) = variable(name) {
                return Self::new(&secret, name);
            }
        }
        match token_from_gh(host) {
            Some(secret) => Self::new(&secret, "`gh auth token`"),
            None => Err(HostError::NoToken(host.name().to_owned())),
        }
    }
}

/// Asks for the login of the host that requests will really go to, whatever the pages are called.
fn token_from_gh(host: &Host) -> Option<String> {
    let api_host = host.api.host_str()?;
    let hostname = match api_host.strip_prefix("api.") {
        Some(name) if is_hosted_by_github(name) => name,
        _ => api_host,
    };
    let output = Command::new("gh")
        .args(["auth", "token", "--hostname", hostname])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let token = decode(&output.stdout).trim().to_owned();
    (output.status.success() && !token.is_empty()).then_some(token)
}

/// A repository's `owner/name`, safe to put in a path or a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Repo {
    pub owner: String,
    pub name: String,
}

impl Repo {
    pub fn parse(text: &str) -> Option<Self> {
        let (owner, name) = text.split_once('/')?;
        (is_name(owner) && !owner.starts_with('-') && is_name(name)).then(|| Self {
            owner: owner.to_owned(),
            name: name.to_owned(),
        })
    }
}

fn is_name(part: &str) -> bool {
    let mut bytes = part.bytes();
    !matches!(part, "" | "." | "..")
        && bytes.all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

impl fmt::Display for Repo {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.owner, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::Host;

    #[test]
    fn a_host_is_known_by_its_name_its_pages_or_its_api() {
        let public = "https://api.github.com/graphql";
        let own = "https://git.example/api/graphql";
        for (text, graphql) in [
            ("github.com", public),
            ("https://GitHub.com/", public),
            ("https://api.github.com", public),
            ("git.example", own),
            ("https://git.example/api/v3/", own),
            ("git.example:8443", "https://git.example:8443/api/graphql"),
            ("http://127.0.0.1:9", "http://127.0.0.1:9/graphql"),
        ] {
            assert_eq!(Host::parse(text).unwrap().graphql.as_str(), graphql);
        }
        for text in ["", "two words", "ftp://git.example"] {
            assert!(Host::parse(text).is_none(), "{text}");
        }
    }
}
