//! A Slack webhook, on the port of the blobs, which refuses any request that carries a token.

use super::{Call, Response};

pub(super) fn post(call: &mut Call) -> Option<Response> {
    let message = call.request.json();
    let blocks = message["blocks"].as_array()?;
    let mut texts = blocks
        .iter()
        .filter_map(|block| block["text"]["text"].as_str());
    let fits = blocks.len() <= 50 && texts.all(|text| text.chars().count() <= 3_000);
    Some(if fits {
        Response::bytes(200, b"ok".to_vec())
    } else {
        Response::bytes(400, b"invalid_blocks".to_vec())
    })
}
