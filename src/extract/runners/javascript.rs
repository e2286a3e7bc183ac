//! V8 stack traces, which every JavaScript runner prints.

use crate::extract::frames::Frame;
use crate::text::regex;

/// The frame on a line such as `at Cart.total (src/cart.ts:12:3)` or `at src/cart.ts:12:3`.
pub(super) fn frame(line: &str) -> Option<Frame> {
    let rest = line.trim_start().strip_prefix("at ")?;
    let found = regex!(r"^(?:async )?(?:(.+?) \()?([^\s(].*?):(\d+):\d+\)?(?: \{)?$").captures(rest)?;
    Some(Frame {
        function: found.get(1).map(|name| name.as_str().to_owned()),
        file: found[2].to_owned(),
        line: found[3].parse().ok(),
    })
}
