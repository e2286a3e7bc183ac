//! Planning without a checkout. Files are searched as text, many to a request, and those that are
//! to be edited are then read byte for byte.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;

use crate::github::Batch;
use crate::github::git_data::{Tree, TreeEntry};
use crate::github::queries::pulls;
use crate::publish::{PublishError, Publisher};
use crate::quarantine::{Options, Plan, Sources, files_to_read};
use crate::report::FlakyTest;

/// GraphQL cuts a longer text short, at a length that it does not document.
const SURELY_WHOLE: usize = 400_000;
const AT_ONCE: usize = 20;

impl Publisher<'_> {
    pub(super) async fn plan(
        &self,
        (commit, tree): (&str, &Tree),
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        options: Options,
    ) -> Result<Plan, PublishError> {
        let files = tree.entries.iter().filter(|entry| entry.is_file());
        let entries: BTreeMap<&str, &TreeEntry> =
            files.map(|entry| (entry.path.as_str(), entry)).collect();
        let mut sources = Sources::new(entries.keys().map(|path| (*path).to_owned()));
        let mut only_as_text = BTreeSet::new();
        loop {
            let mut wanted = files_to_read(chosen, options.action, &sources);
            if wanted.len() > AT_ONCE {
                for (path, text) in self.texts(commit, &wanted).await {
                    wanted.remove(&path);
                    only_as_text.insert(path.clone());
                    sources.contents.insert(path, text.into_bytes());
                }
            } else if wanted.is_empty() {
                let plan = Plan::new(chosen, all, &sources, options);
                wanted.extend(
                    plan.edits
                        .iter()
                        .filter_map(|edit| only_as_text.take(&edit.path)),
                );
                if wanted.is_empty() {
                    return Ok(plan);
                }
            }
            let wanted: Vec<&TreeEntry> = wanted
                .iter()
                .filter_map(|path| entries.get(path.as_str()).copied())
                .collect();
            for some in wanted.chunks(AT_ONCE) {
                sources
                    .contents
                    .extend(try_join_all(some.iter().map(|entry| self.file(entry))).await?);
            }
        }
    }

    /// Those of `paths` that came whole. The others are left for the caller to read one by one.
    async fn texts(&self, commit: &str, paths: &BTreeSet<String>) -> Vec<(String, String)> {
        let mut batch = Batch::default();
        let tickets: Vec<_> = paths
            .iter()
            .map(|path| (path, batch.add(pulls::file_at(self.repo, commit, path))))
            .collect();
        let mut replies = self.github.send(batch).await;
        let mut texts = Vec::new();
        for (path, ticket) in tickets {
            let text = replies
                .take(ticket)
                .ok()
                .flatten()
                .and_then(|blob| blob.text);
            if let Some(text) = text.filter(|text| text.len() < SURELY_WHOLE) {
                texts.push((path.clone(), text));
            }
        }
        texts
    }
}
