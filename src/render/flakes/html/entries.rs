//! The rows of the dashboard's lists.

use super::markup::{Html, all, markup};
use crate::render::escape::WebUrl;
use crate::render::flakes::wording::{self, date};
use crate::report::{BrokenTest, FlakyTest, Incident, RunResult};
use crate::text::{count, first_line, shorten};

const ERROR_BYTES: usize = 300;

pub(super) fn test(test: &FlakyTest) -> Html {
    let error = Some(shorten(
        first_line(&crate::text::redact(&test.error)),
        ERROR_BYTES,
    ));
    let error = error
        .filter(|line| !line.is_empty())
        .map(|line| markup!("<dt>Error</dt><dd><code>{}</code></dd>", line));
    let notes = wording::notes(test)
        .into_iter()
        .map(|(label, text)| markup!("<dt>{}</dt><dd>{}</dd>", label, text));
    let link = |(url, number): (WebUrl, usize)| {
        markup!(
            "<a href='{}' aria-label='Failed job {}'>{}</a> ",
            url,
            number,
            number
        )
    };
    let links: Vec<_> = wording::links(test).zip(1..).map(link).collect();
    let links =
        (!links.is_empty()).then(|| markup!("<dt>Logs</dt><dd class='logs'>{}</dd>", all(links)));
    markup!(
        "<li><div><h3>{}</h3><p class='place'>{}</p></div>\n<div class='record'>{}<p>{}</p></div>\n\
         <dl>{}</dl>\n<p class='history'>{}</p></li>\n",
        &test.name,
        wording::place(test),
        all(strip(&test.recent)),
        wording::figures(test),
        all(error.into_iter().chain(notes).chain(links)),
        wording::history(test),
    )
}

pub(super) fn broken_test(test: &BrokenTest) -> Html {
    markup!(
        "<li><div><h3>{}</h3><p class='place'>{}</p></div><p class='record'>failing since {}</p></li>\n",
        linked(&test.name, WebUrl::of(&test.url)),
        test.file.as_deref().unwrap_or_default(),
        date(test.since),
    )
}

pub(super) fn incident(incident: &Incident) -> Html {
    let job = linked(wording::incident_job(incident), WebUrl::of(&incident.url));
    markup!(
        "<li><h3>{}</h3><p class='record'>{}</p></li>\n",
        job,
        wording::incident_size(incident)
    )
}

fn linked(text: &str, url: Option<WebUrl>) -> Html {
    url.map_or_else(
        || text.into(),
        |url| markup!("<a href='{}'>{}</a>", url, text),
    )
}

fn strip(results: &[RunResult]) -> Option<Html> {
    let times = |wanted| results.iter().filter(|&&result| result == wanted).count();
    let mark = |result: &RunResult| match result {
        RunResult::Pass => markup!("<i></i>"),
        RunResult::Fail => markup!("<i class='fail'></i>"),
        RunResult::Flip => markup!("<i class='flip'></i>"),
    };
    (!results.is_empty()).then(|| {
        markup!(
            "<span class='strip' role='img' aria-label='Last {}: {} passed, {} failed, {} flipped'>{}</span>",
            count(results.len(), "run"),
            times(RunResult::Pass),
            times(RunResult::Fail),
            times(RunResult::Flip),
            all(results.iter().map(mark)),
        )
    })
}
