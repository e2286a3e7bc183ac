//! The query's root, the repository, its pull requests and its commits.

use jiff::Timestamp;
use serde_json::json;

use super::{Arguments, Node, checks, rules};
use crate::support::world::{Commit, DEFAULT_BRANCH, Pull, World, blob_sha};

const MAX_IDS: usize = 100;
const MAX_LISTED_COMMITS: usize = 250;
const MAX_LISTED_FILES: usize = 3000;

pub(super) fn query(world: &World) -> Node<'_> {
    Node::object(
        "Query",
        json!({ "viewer": { "login": "github-actions" } }),
        move |field, arguments| {
            Some(match field {
                "repository" => {
                    match format!("{}/{}", arguments.text("owner")?, arguments.text("name")?) {
                        name if world.is_or_was_named(&name) => repository(world),
                        name => Node::not_found(&format!("a Repository with the name '{name}'")),
                    }
                }
                "node" => checks::by_id(world, &arguments.text("id")?),
                "nodes" => match arguments.take::<Vec<String>>("ids")? {
                    ids if ids.len() > MAX_IDS => {
                        Node::Invalid(format!("You may not provide more than {MAX_IDS} node ids"))
                    }
                    ids => Node::List(ids.iter().map(|id| checks::by_id(world, id)).collect()),
                },
                _ => return None,
            })
        },
    )
}

fn repository(world: &World) -> Node<'_> {
    let plain = json!({
        "nameWithOwner": world.name,
        "viewerPermission": world.viewer_permission,
        "defaultBranchRef": { "name": DEFAULT_BRANCH },
    });
    Node::object("Repository", plain, move |field, arguments| match field {
        "object" => Some(git_object(
            world,
            &arguments
                .text("expression")
                .or_else(|| arguments.text("oid"))?,
        )),
        "pullRequest" => {
            let number = arguments.take("number")?;
            let missing = || Node::not_found(&format!("a PullRequest with the number of {number}"));
            Some(
                world
                    .find_pull(number)
                    .map_or_else(missing, |found| pull(world, found)),
            )
        }
        "pullRequests" => pulls(world, arguments, world.pulls.iter()),
        _ => None,
    })
}

/// A commit, or with `REVISION:path` a file.
fn git_object<'w>(world: &'w World, expression: &str) -> Node<'w> {
    let Some((revision, path)) = expression.split_once(':') else {
        return commit_at(world, expression);
    };
    let text = world
        .files_at(revision)
        .and_then(|mut files| files.remove(path));
    text.map_or(Node::NULL, |text| {
        // GitHub takes a file with a zero byte for binary.
        let shown = Some(&text).filter(|text| !text.contains('\0'));
        let plain = json!({ "oid": blob_sha(&text), "text": shown });
        Node::object("Blob", plain, |_, _| None)
    })
}

fn state(pull: &Pull) -> &'static str {
    match (&pull.merged_as, pull.closed_at) {
        (Some(_), _) => "MERGED",
        (None, Some(_)) => "CLOSED",
        (None, None) => "OPEN",
    }
}

fn pulls<'w>(
    world: &'w World,
    arguments: &mut Arguments,
    all: impl Iterator<Item = &'w Pull>,
) -> Option<Node<'w>> {
    let (branch, has_state) = (arguments.text("headRefName"), arguments.one_of("states"));
    let is_wanted = |pull: &&Pull| {
        branch.as_ref().is_none_or(|name| *name == pull.branch) && has_state(Some(state(pull)))
    };
    let mut wanted: Vec<&Pull> = all.filter(is_wanted).collect();
    if let Some(labels) = arguments.take::<Vec<String>>("labels") {
        wanted.retain(|pull| pull.labels.iter().any(|its| labels.contains(its)));
    }
    match arguments.text("orderBy.field").as_deref() {
        None | Some("CREATED_AT") => wanted.sort_by_cached_key(|pull| pull.created_at(world)),
        Some("UPDATED_AT") => wanted.sort_by_cached_key(|pull| pull.updated_at(world)),
        Some(_) => return None,
    }
    if arguments.text("orderBy.direction").as_deref() == Some("DESC") {
        wanted.reverse();
    }
    Some(Node::connection(arguments, wanted, move |each| {
        pull(world, each)
    }))
}

fn pull<'w>(world: &'w World, pull: &'w Pull) -> Node<'w> {
    let first = pull.commits.first().and_then(|sha| world.find_commit(sha));
    let base = first.and_then(|commit| world.parent(commit));
    let plain = json!({
        "number": pull.number,
        "title": pull.title,
        "url": world.link(&format!("pull/{}", pull.number)),
        "state": state(pull),
        "merged": pull.merged_as.is_some(),
        "createdAt": pull.created_at(world),
        "updatedAt": pull.updated_at(world),
        "closedAt": pull.closed_at,
        "mergedAt": pull.merged_as.as_ref().and(pull.closed_at),
        "baseRefOid": base.map(|commit| &commit.sha),
        "author": { "login": pull.author },
        "baseRefName": pull.base,
        "headRefName": pull.branch,
        "headRefOid": pull.head(),
        "isCrossRepository": pull.is_fork,
        "headRepository": { "nameWithOwner": pull.head_repository(world) },
        "mergeable": pull.mergeable,
        "changedFiles": if pull.has_a_huge_diff { 0 } else { pull.files.len() },
    });
    Node::object("PullRequest", plain, move |field, arguments| {
        Some(match field {
            "mergeCommit" => pull
                .merged_as
                .as_ref()
                .map_or(Node::NULL, |sha| commit_at(world, sha)),
            "labels" => Node::connection(arguments, &pull.labels, |name| {
                Node::plain(json!({ "name": name }))
            }),
            "baseRef" => rules::base_ref(world),
            "files" if pull.has_a_huge_diff => {
                let _ = (arguments.take::<usize>("first"), arguments.text("after"));
                Node::NULL
            }
            "files" => {
                let listed = pull.files.iter().take(MAX_LISTED_FILES);
                Node::connection(arguments, listed, |path| {
                    Node::plain(json!({ "path": path }))
                })
            }
            "commits" => Node::connection(
                arguments,
                pull.commits.iter().take(MAX_LISTED_COMMITS),
                move |sha| {
                    Node::holding("PullRequestCommit", "commit", move || commit_at(world, sha))
                },
            ),
            _ => return None,
        })
    })
}

pub(super) fn commit_at<'w>(world: &'w World, revision: &str) -> Node<'w> {
    world
        .find_commit(revision)
        .map_or(Node::NULL, |found| commit(world, found))
}

fn commit<'w>(world: &'w World, this: &'w Commit) -> Node<'w> {
    let plain = json!({
        "oid": this.sha,
        "url": world.link(&format!("commit/{}", this.sha)),
        "committedDate": this.time,
        "messageHeadline": this.title,
        "author": { "name": "A maintainer", "user": { "login": "maintainer" } },
    });
    let show = move |other| commit(world, other);
    Node::object("Commit", plain, move |field, arguments| {
        Some(match field {
            "parents" => Node::connection(arguments, world.parent(this), show),
            "history" => {
                let until = arguments.take("until").unwrap_or(Timestamp::MAX);
                let path = arguments.text("path");
                let changes_it =
                    |its: &&Commit| path.as_ref().is_none_or(|path| its.files.contains(path));
                let ancestry = std::iter::successors(Some(this), |child| world.parent(child));
                Node::connection(
                    arguments,
                    ancestry
                        .filter(|ancestor| ancestor.time <= until)
                        .filter(changes_it),
                    show,
                )
            }
            "associatedPullRequests" => {
                let holds_it = |pull: &&Pull| {
                    pull.commits
                        .iter()
                        .chain(&pull.merged_as)
                        .any(|sha| *sha == this.sha)
                };
                pulls(world, arguments, world.pulls.iter().filter(holds_it))?
            }
            "checkSuites" => checks::suites_of(world, this, arguments),
            "status" => checks::status_of(world, this),
            _ => return None,
        })
    })
}
