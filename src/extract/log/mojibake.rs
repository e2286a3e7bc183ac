//! Repairs the symbols that runners print, where PowerShell or an editor read their UTF-8 as a
//! legacy code page.

use std::borrow::Cow;

use memchr::memmem;

struct CodePage {
    /// How it shows 0xE2, the first byte of every bullet, tick, arrow and rule.
    lead: &'static str,
    /// How it shows 0x80 to 0xBF, which the other two bytes are.
    trailing: &'static str,
    /// How it shows `×`, which Vitest puts before a failed test.
    cross: &'static str,
}

const CODE_PAGES: &[CodePage] = &[
    // 437
    CodePage {
        lead: "Γ",
        trailing: "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐",
        cross: "├ù",
    },
    // 850
    CodePage {
        lead: "Ô",
        trailing: "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐",
        cross: "├ù",
    },
    // 1252
    CodePage {
        lead: "â",
        trailing: "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ\u{a0}¡¢£¤¥¦§¨©ª«¬\u{ad}®¯°±²³´µ¶·¸¹º»¼½¾¿",
        cross: "Ã—",
    },
];

/// Code page 1252 has no character for some bytes, and some programs drop them.
const WITH_A_BYTE_LOST: &[(&str, char)] = &[("â— ", '●'), ("â¯ ", '❯')];

pub(super) fn repair(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for page in CODE_PAGES {
        if let Some(repaired) = page.repair(&text) {
            text = Cow::Owned(repaired);
        }
    }
    text
}

impl CodePage {
    /// `None` if nothing in `text` was read as this code page.
    fn repair(&self, text: &str) -> Option<String> {
        let (mut repaired, mut done) = (String::new(), 0);
        for at in memmem::find_iter(text.as_bytes(), self.lead) {
            if let Some((symbol, length)) = self.symbol_at(&text[at..]) {
                repaired.push_str(text.get(done..at)?);
                repaired.push(symbol);
                done = at + length;
            }
        }
        (done > 0).then(|| (repaired + &text[done..]).replace(self.cross, "×"))
    }

    /// The value of the UTF-8 continuation byte that this code page shows as `shown`.
    fn six_bits(&self, shown: char) -> Option<usize> {
        self.trailing.chars().position(|c| c == shown)
    }

    /// The symbol that `text` starts with, and the length of its garbled form.
    fn symbol_at(&self, text: &str) -> Option<(char, usize)> {
        if let Some((garbled, symbol)) = WITH_A_BYTE_LOST
            .iter()
            .find(|(garbled, _)| text.starts_with(garbled))
        {
            return Some((*symbol, garbled.trim_end().len()));
        }
        let mut rest = text.strip_prefix(self.lead)?.chars();
        let high = self.six_bits(rest.next()?)?;
        let low = self.six_bits(rest.next()?)?;
        let code = 0x2000 | high << 6 | low;
        Some((
            char::from_u32(u32::try_from(code).ok()?)?,
            text.len() - rest.as_str().len(),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::repair;

    #[test]
    fn symbols_are_repaired_from_each_code_page() {
        assert_eq!(repair("ΓùÅ cart ΓÇ║ adds ├ù"), "● cart › adds ×");
        assert_eq!(repair("ÔÄ»ÔÄ» ÔØ» cart"), "⎯⎯ ❯ cart");
        assert_eq!(
            repair("â—\u{8f} cart â€º adds, â— pays âœ“"),
            "● cart › adds, ● pays ✓"
        );
    }

    #[test]
    fn real_words_are_left_alone() {
        let text = "Γειά, Ôter le gâteau, â";
        assert_eq!(repair(text), text);
    }
}
