//! `--repo`, which several commands take.

use crate::repository::address::RepoAddress;

#[derive(clap::Args)]
pub(super) struct RepoOption {
    /// The repository [default: GH_REPO, GITHUB_REPOSITORY, then the git remotes]
    #[arg(id = "repo", long, short = 'R', value_name = "OWNER/NAME")]
    pub named: Option<RepoAddress>,
}
