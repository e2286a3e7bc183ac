//! Which GitHub to talk to, which repository, and with what token.

use std::fmt;
use std::process::{Command, Stdio};

use secrecy::SecretString;
use url::Url;

const PUBLIC_HOST: &str = "github.com";

#[derive(Debug, thiserror::Error)]
pub(crate) enum HostError {
    #[error(
        "{variable} is not an http or https address. Set it to something like https://github.example.com/api/v3, or unset it."
    )]
    BadUrl { variable: &'static str },
    #[error(
        "GITHUB_GRAPHQL_URL is not on the host of GITHUB_API_URL, and a token is for one host. Set both, or neither."
    )]
    TwoHosts,
    #[error(
        "No GitHub token was found for {0}. Set GH_TOKEN, or run `gh auth login`. Logs need one even in a public repository."
    )]
    NoToken(String),
    #[error("The token in {0} holds a space or a character that no token has. Copy it again.")]
    MalformedToken(&'static str),
}

#[derive(Debug, Clone)]
pub(crate) struct Host {
    pub(super) api: Url,
    pub(super) graphql: Url,
    /// The host of the web pages, where the environment says.
    web: Option<String>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

fn web_url(variable: &'static str, text: &str) -> Result<Url, HostError> {
    let url = Url::parse(text.trim_end_matches('/'))
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or(HostError::BadUrl { variable })
}

impl Host {
    pub fn from_environment() -> Result<Self, HostError> {
        let url_in = |name| variable(name).map(|text| web_url(name, &text)).transpose();
        let (api, web) = match url_in("GITHUB_API_URL")? {
            Some(api) => (
                api,
                url_in("GITHUB_SERVER_URL")?.and_then(|url| url.host_str().map(str::to_owned)),
            ),
            None => {
                let name =
                    variable("GH_HOST").map_or(PUBLIC_HOST.to_owned(), |name| name.to_lowercase());
                let name = name.trim_start_matches("https://").trim_end_matches('/');
                let is_cloud = name == PUBLIC_HOST || name.ends_with(".ghe.com");
                let api = if is_cloud {
                    format!("https://api.{name}")
                } else {
                    format!("https://{name}/api/v3")
                };
                (web_url("GH_HOST", &api)?, Some(name.to_owned()))
            }
        };
        // Enterprise Server serves GraphQL beside `/api/v3`, not under it.
        let beside_rest = format!(
            "{}/graphql",
            api.as_str().trim_end_matches('/').trim_end_matches("/v3")
        );
        let graphql = url_in("GITHUB_GRAPHQL_URL")?
            .map_or_else(|| web_url("GITHUB_API_URL", &beside_rest), Ok)?;
        if graphql.origin() != api.origin() {
            return Err(HostError::TwoHosts);
        }
        Ok(Self { api, graphql, web })
    }

    /// The name that people and `gh` know the host by.
    pub fn name(&self) -> &str {
        self.web.as_deref().unwrap_or_else(|| {
            self.api
                .host_str()
                .unwrap_or_default()
                .trim_start_matches("api.")
        })
    }

    /// The name, where `gh` would need to be told it.
    pub fn enterprise_name(&self) -> Option<&str> {
        self.web.as_deref().filter(|name| *name != PUBLIC_HOST)
    }

    /// Whether an address on `web_host` is one of this GitHub's. An API address alone may be a proxy for github.com.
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
    pub fn from_environment(host: &Host) -> Result<Self, HostError> {
        let is_own_server = host.name() != PUBLIC_HOST && !host.name().ends_with(".ghe.com");
        let for_own_server: &[&str] = if is_own_server {
            &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
        } else {
            &[]
        };
        let mut names = for_own_server.iter().chain(&["GH_TOKEN", "GITHUB_TOKEN"]);
        let found = names.find_map(|name| Some((*name, variable(name)?)));
        let found = found.or_else(|| Some(("`gh auth token`", token_from_gh(host)?)));
        let (source, secret) = found.ok_or_else(|| HostError::NoToken(host.name().to_owned()))?;
        if !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(HostError::MalformedToken(source));
        }
        Ok(Self {
            secret: secret.into(),
            source,
        })
    }
}

/// Asks for the login of the host that requests will really go to, whatever the web pages are called.
fn token_from_gh(host: &Host) -> Option<String> {
    let api_host = host.api.host_str()?;
    let is_cloud = api_host == "api.github.com" || api_host.ends_with(".ghe.com");
    let hostname = if is_cloud {
        api_host.trim_start_matches("api.")
    } else {
        api_host
    };
    let output = Command::new("gh")
        .args(["auth", "token", "--hostname", hostname])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let token = String::from_utf8(output.stdout).ok()?.trim().to_owned();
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
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        let (owner, name) = text.split_once('/')?;
        (is_name(owner) && !owner.starts_with('-') && is_name(name)).then(|| Self {
            owner: owner.to_owned(),
            name: name.to_owned(),
        })
    }
}

impl fmt::Display for Repo {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.owner, self.name)
    }
}
