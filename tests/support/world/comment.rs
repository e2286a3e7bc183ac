//! Comments on pull requests.

use super::World;

/// The owner of the server's tokens, as REST spells it.
pub const BOT: &str = "github-actions[bot]";

#[derive(Debug, Clone, PartialEq)]
pub struct Comment {
    pub id: u64,
    pub pull: u64,
    pub author: String,
    pub body: String,
}

impl World {
    /// Posts a comment, and gives its id.
    pub fn comment(&mut self, pull: u64, author: &str, body: &str) -> u64 {
        let id = self.new_id();
        self.comments.push(Comment {
            id,
            pull,
            author: author.to_owned(),
            body: body.to_owned(),
        });
        id
    }

    /// Oldest first.
    pub fn comments_on(&self, pull: u64) -> Vec<Comment> {
        self.comments
            .iter()
            .filter(|comment| comment.pull == pull)
            .cloned()
            .collect()
    }
}
