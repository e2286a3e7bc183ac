//! Where a request and a token may go. All of it comes from this file or from the environment.
//!
//! Every decision is made on the real address. A `CI_FLAKE_*_URL` variable replaces its origin only
//! as the request is sent.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{AUTHORIZATION, HeaderName, HeaderValue};
use url::{Host, Url};

use super::{ProviderError, ids};
use crate::text::regex;

/// One origin of a provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Service {
    Storage,
    CircleCi,
    Azure,
    BuildkiteApi,
    BuildkiteSite,
    Jenkins,
}

impl Service {
    pub const ALL: [Self; 6] = [
        Self::Storage,
        Self::CircleCi,
        Self::Azure,
        Self::BuildkiteApi,
        Self::BuildkiteSite,
        Self::Jenkins,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Storage => "Prow's storage",
            Self::CircleCi => "CircleCI",
            Self::Azure => "Azure Pipelines",
            Self::BuildkiteApi | Self::BuildkiteSite => "Buildkite",
            Self::Jenkins => "Jenkins",
        }
    }

    /// What to set when it refuses us.
    pub fn token_variables(self) -> Option<&'static str> {
        match self {
            Self::Storage => None,
            Self::CircleCi => Some("CIRCLE_TOKEN"),
            Self::Azure => Some("AZURE_DEVOPS_EXT_PAT"),
            Self::BuildkiteApi | Self::BuildkiteSite => Some("BUILDKITE_API_TOKEN"),
            Self::Jenkins => Some("JENKINS_USER_ID and JENKINS_API_TOKEN"),
        }
    }

    fn fixed_root(self) -> Option<&'static str> {
        match self {
            Self::Storage => Some("https://storage.googleapis.com/"),
            Self::CircleCi => Some("https://circleci.com/"),
            Self::Azure => Some("https://dev.azure.com/"),
            Self::BuildkiteApi => Some("https://api.buildkite.com/"),
            Self::BuildkiteSite => Some("https://buildkite.com/"),
            Self::Jenkins => None,
        }
    }

    fn origin_variable(self) -> &'static str {
        match self {
            Self::Storage => "CI_FLAKE_GCS_URL",
            Self::CircleCi => "CI_FLAKE_CIRCLECI_URL",
            Self::Azure => "CI_FLAKE_AZURE_URL",
            Self::BuildkiteApi => "CI_FLAKE_BUILDKITE_API_URL",
            Self::BuildkiteSite => "CI_FLAKE_BUILDKITE_URL",
            Self::Jenkins => "CI_FLAKE_JENKINS_URL",
        }
    }

    /// The other hosts on which it keeps files. They never get a token.
    fn keeps_files_on(self, host: &str) -> bool {
        let is_s3 = regex!(r"^(?:[a-z0-9.-]+\.)?s3(?:[.-][a-z]{2}-[a-z]+-\d)?\.amazonaws\.com$");
        match self {
            Self::CircleCi => {
                host.ends_with(".circleci.com")
                    || host.starts_with("circle") && is_s3.is_match(host)
            }
            Self::Azure => host.ends_with(".vsblob.vsassets.io") || host == "vstmr.dev.azure.com",
            Self::BuildkiteApi | Self::BuildkiteSite => {
                let known = [
                    "buildkite.com",
                    "buildkiteartifacts.com",
                    "storage.googleapis.com",
                ];
                known.contains(&host)
                    || host.ends_with(".buildkiteartifacts.com")
                    || is_s3.is_match(host)
            }
            Self::Storage | Self::Jenkins => false,
        }
    }
}

pub(super) type Credential = (HeaderName, HeaderValue);
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What the environment holds.
pub(crate) struct Setup {
    /// Each provider that takes a token: its title, its variables, and whether they are set.
    pub tokens: Vec<(&'static str, &'static str, bool)>,
    /// The root of the one Jenkins that is trusted.
    pub jenkins: Option<String>,
    /// The variables that are set to something that cannot be used.
    pub unusable: Vec<&'static str>,
}

struct Entry {
    /// Ends in a slash. `None` for Jenkins unless one is trusted.
    root: Option<Url>,
    replacement: Option<String>,
    credential: Option<Credential>,
}

pub(super) struct Hosts {
    entries: [Entry; 6],
    has_unusable_jenkins: bool,
}

impl Hosts {
    pub fn read(variables: Variables) -> Self {
        let get = |name: &str| {
            let value = variables(name)?.trim().to_owned();
            (!value.is_empty()).then_some(value)
        };
        let jenkins = get("JENKINS_URL").map(|text| jenkins_root(&text));
        let entries = Service::ALL.map(|service| Entry {
            root: match service.fixed_root() {
                Some(root) => Url::parse(root).ok(),
                None => jenkins.clone().flatten(),
            },
            replacement: get(service.origin_variable()),
            credential: credential(service, &get),
        });
        Self {
            entries,
            has_unusable_jenkins: matches!(jenkins, Some(None)),
        }
    }

    fn entry(&self, service: Service) -> &Entry {
        &self.entries[service as usize]
    }

    pub fn root(&self, service: Service) -> Option<&Url> {
        self.entry(service).root.as_ref()
    }

    pub fn credential(&self, service: Service) -> Option<&Credential> {
        self.entry(service).credential.as_ref()
    }

    /// Whether the address is the service's own, and so may get its token.
    pub fn is_own(&self, service: Service, url: &Url) -> bool {
        self.root(service).is_some_and(|root| {
            url.origin() == root.origin() && url.path().starts_with(root.path())
        })
    }

    /// Whether a reply of the service may lead us to the address.
    pub fn allows(&self, service: Service, url: &Url) -> bool {
        let has_login = !url.username().is_empty() || url.password().is_some();
        let is_store = ids::https_host(url).is_some_and(|host| service.keeps_files_on(host));
        !has_login && (self.is_own(service, url) || is_store)
    }

    /// Where a request for the real address is sent.
    pub fn destination(&self, service: Service, url: &Url) -> Result<Url, ProviderError> {
        let mut services = [service].into_iter().chain(Service::ALL);
        let Some(owner) = services.find(|owner| self.is_own(*owner, url)) else {
            return Ok(url.clone());
        };
        let Some(replacement) = &self.entry(owner).replacement else {
            return Ok(url.clone());
        };
        let mut destination = replacing_origin(replacement).ok_or_else(|| {
            ProviderError::Failed(format!(
                "the variable {} is neither an https address nor one on this machine",
                owner.origin_variable()
            ))
        })?;
        destination.set_path(url.path());
        destination.set_query(url.query());
        Ok(destination)
    }

    pub fn setup(&self) -> Setup {
        let mut setup = Setup {
            tokens: Vec::new(),
            jenkins: self.root(Service::Jenkins).map(Url::to_string),
            unusable: Vec::from_iter(self.has_unusable_jenkins.then_some("JENKINS_URL")),
        };
        for service in Service::ALL {
            let entry = self.entry(service);
            if let Some(variables) = service.token_variables()
                && service != Service::BuildkiteSite
            {
                let is_set = entry.credential.is_some();
                setup.tokens.push((service.title(), variables, is_set));
            }
            if let Some(replacement) = &entry.replacement
                && replacing_origin(replacement).is_none()
            {
                setup.unusable.push(service.origin_variable());
            }
        }
        setup
    }
}

fn jenkins_root(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    if !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    let origin = url.origin().ascii_serialization();
    Url::parse(&format!("{origin}{}/", url.path().trim_end_matches('/'))).ok()
}

/// It gets the tokens, so plain HTTP must stay on this machine.
fn replacing_origin(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    (url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url)).then_some(url)
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn credential(service: Service, get: Variables) -> Option<Credential> {
    let (name, value) = match service {
        Service::Storage | Service::BuildkiteSite => return None,
        Service::CircleCi => (
            HeaderName::from_static("circle-token"),
            get("CIRCLE_TOKEN")?,
        ),
        Service::Azure => (AUTHORIZATION, basic("", &get("AZURE_DEVOPS_EXT_PAT")?)),
        Service::BuildkiteApi => (
            AUTHORIZATION,
            format!("Bearer {}", get("BUILDKITE_API_TOKEN")?),
        ),
        Service::Jenkins => (
            AUTHORIZATION,
            basic(&get("JENKINS_USER_ID")?, &get("JENKINS_API_TOKEN")?),
        ),
    };
    let mut value = HeaderValue::from_str(&value).ok()?;
    value.set_sensitive(true);
    Some((name, value))
}

fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}
