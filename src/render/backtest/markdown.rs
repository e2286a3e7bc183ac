//! The backtest in GitHub's Markdown.

use super::wording::{self, BLIND_SPOTS, CLEARED, MISSED, NOT_SEEN, RERUNS, RULES, SYMPTOM};
use crate::render::escape::markdown::{code, fence, link, prose};
use crate::render::escape::{WebUrl, plain};
use crate::report::backtest::{Backtest, Case, MissedFlake};

pub(crate) fn markdown(result: &Backtest) -> String {
    let rates = wording::rates(result).map(|(label, figures)| format!("- **{label}:** {figures}"));
    let mut blocks = vec![
        "## Backtest".to_owned(),
        rates.join("\n"),
        prose(&wording::scope(result)),
        format!("**{}**", prose(&result.advice)),
    ];
    let cleared = wording::cleared_real_failures(result)
        .into_iter()
        .map(cleared);
    add_section(&mut blocks, CLEARED, cleared.collect(), "\n");
    let rules = result.rules_that_erred.iter();
    let rules = rules.map(|rule| format!("- {} {}", code(&rule.rule), wording::errors(rule)));
    add_section(&mut blocks, RULES, rules.collect(), "\n");
    let missed = result.missed_flakes.iter().enumerate().map(missed);
    let more = wording::more_history(result).map(|text| prose(&text));
    add_section(&mut blocks, MISSED, missed.chain(more).collect(), "\n\n");
    add_section(
        &mut blocks,
        RERUNS,
        Vec::from_iter(wording::reruns(result)),
        "",
    );
    blocks.extend(wording::gaps(result).map(|gap| format!("**{NOT_SEEN}** {}", prose(&gap))));
    if !result.cases.is_empty() {
        blocks.push(BLIND_SPOTS.to_owned());
    }
    blocks.join("\n\n")
}

fn add_section(blocks: &mut Vec<String>, heading: &str, items: Vec<String>, separator: &str) {
    if !items.is_empty() {
        blocks.extend([format!("### {heading}"), items.join(separator)]);
    }
}

fn cleared(case: &Case) -> String {
    let name = code(&format!("#{} {}", case.pr_number, case.check_name));
    format!(
        "- {} {}",
        link(&name, WebUrl::of(&case.url)),
        prose(&wording::mistake(case))
    )
}

fn missed((position, flake): (usize, &MissedFlake)) -> String {
    let name = link(&code(&flake.name), WebUrl::of(&flake.url));
    let text = format!("{name} {}: {}", wording::times(flake), code(&flake.error));
    let Some(lines) = wording::symptom(position, flake) else {
        return text;
    };
    let lines: Vec<String> = lines.iter().map(|line| plain(line)).collect();
    format!("{text}\n\n{}\n\n{}", prose(SYMPTOM), fence("toml", &lines))
}
