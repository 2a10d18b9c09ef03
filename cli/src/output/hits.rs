//! A page of search results for people.

use console::{Term, measure_text_width, style};
use serde_json::Value;
use shardwell_remote::reply::{Hit, SearchReply};

use super::explanation::Detail;
use super::text::{number, safe};
use super::{aggregations, document, profile};

/// Highlight tags that no text has: Unicode keeps these two code points for a program's own use.
pub const MATCH_START: char = '\u{fdd0}';
pub const MATCH_END: char = '\u{fdd1}';

/// The fields that name a document, where it has one, best first.
const HEADLINES: [&str; 5] = ["title", "name", "subject", "headline", "label"];

/// Values up to this many columns share a line.
const SHORT_VALUE: usize = 40;

/// Longer values are cut to the snippets around their matches, or to this many characters.
const LONGEST_VALUE: usize = 240;

/// Of a document with more fields, only the first ones and those with matches are shown.
const MOST_FIELDS: usize = 12;

/// Hits, aggregations, profile and a summary. `skipped` hits came before, where that is known.
pub fn search_results(reply: &SearchReply, skipped: Option<u64>, detail: Detail) -> String {
    let hits = &reply.hits.hits;
    let several_indexes = hits.windows(2).any(|pair| pair[0].index != pair[1].index);
    let width = Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    let mut parts: Vec<_> = (1..)
        .zip(hits)
        .map(|(place, found)| {
            let rank = skipped.map_or("•".to_owned(), |skipped| format!("{}.", skipped + place));
            laid_out(&format!("{rank:>3} "), &hit_lines(found, several_indexes, detail), width)
        })
        .collect();
    parts.extend(aggregations::tables(&reply.aggregations));
    parts.extend(reply.suggest.iter().map(|(name, entries)| suggestions(name, entries)));
    parts.extend(reply.profile.as_ref().map(profile::table));
    parts.push(page_summary(reply, skipped));
    parts.join("\n\n")
}

/// A line for each word or text, with what might stand in its place.
fn suggestions(name: &str, entries: &Value) -> String {
    let text = |part: &Value| safe(part["text"].as_str().unwrap_or_default()).into_owned();
    let lines = entries.as_array().into_iter().flatten().map(|entry| {
        let options: Vec<_> = entry["options"].as_array().into_iter().flatten().map(text).collect();
        let options = if options.is_empty() { "no suggestion".to_owned() } else { options.join(" · ") };
        format!("\n  {} → {options}", text(entry))
    });
    style(safe(name)).bold().to_string() + &lines.collect::<String>()
}

pub fn page_summary(reply: &SearchReply, skipped: Option<u64>) -> String {
    let shown = reply.hits.hits.len() as u64;
    let total = reply.hits.total.as_ref();
    let of_total = total
        .map(|total| format!("{}{}", if total.is_exact() { "" } else { "at least " }, number(total.value)));
    let whole = total.is_some_and(|total| total.is_exact() && total.value == shown);
    let text = match (skipped, of_total) {
        (_, None) => super::count(shown, "hit"),
        _ if whole => super::count(shown, "hit"),
        (_, Some(total)) if shown == 0 => format!("Matched {total}, none shown,"),
        (Some(skipped), Some(total)) => {
            format!("Hits {}–{} of {total}", number(skipped + 1), number(skipped + shown))
        }
        (None, Some(total)) => format!("{} of {total}", super::count(shown, "more hit")),
    };
    format!("{text} in {} ms.", if reply.took == 0 { "under 1".to_owned() } else { number(reply.took) })
}

/// The lines under their rank, wrapped if there is a terminal.
fn laid_out(rank: &str, lines: &[String], width: Option<usize>) -> String {
    let margin = " ".repeat(measure_text_width(rank));
    let shown: Vec<_> = (0..)
        .zip(lines)
        .map(|(number, line)| {
            let start = if number == 0 { rank } else { &margin };
            match width {
                Some(width) => textwrap::fill(
                    line,
                    textwrap::Options::new(width).initial_indent(start).subsequent_indent(&margin),
                ),
                None => format!("{start}{line}"),
            }
        })
        .collect();
    shown.join("\n")
}

fn hit_lines(hit: &Hit, with_index: bool, detail: Detail) -> Vec<String> {
    let (mut fields, left_out) = marked_fields(hit);
    for (name, values) in &hit.fields {
        let values: Vec<_> =
            values.iter().map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into)).collect();
        if fields.iter().all(|(shown, _)| shown != name) {
            fields.push((name.clone(), values.join(", ")));
        }
    }
    let named = |wanted: &&str| fields.iter().position(|(name, _)| name.eq_ignore_ascii_case(wanted));
    let headline = HEADLINES.iter().find_map(named).map(|at| coloured(&fields.remove(at).1, true) + "  ");
    let mut lines = vec![format!("{}{}", headline.unwrap_or_default(), style(facts(hit, with_index)).dim())];

    let labelled = |(name, value): &(String, String)| {
        format!("{} {}", style(format!("{}:", safe(name))).cyan(), coloured(value, false))
    };
    let (short, long): (Vec<_>, Vec<_>) =
        fields.iter().partition(|(_, value)| measure_text_width(&unmarked(value)) <= SHORT_VALUE);
    let mut together: Vec<_> = short.into_iter().map(labelled).collect();
    if left_out > 0 {
        together.push(style(super::count(left_out as u64, "more field")).dim().to_string());
    }
    lines.extend((!together.is_empty()).then(|| together.join(" · ")));
    lines.extend(long.into_iter().map(labelled));
    if let Some(explanation) = &hit.explanation {
        lines.extend(detail.lines(explanation));
    }
    for (name, inner) in &hit.inner_hits {
        for object in &inner.hits.hits {
            let mut own = hit_lines(object, false, detail).into_iter();
            lines.extend(
                own.next().map(|first| format!("{} {first}", style(format!("↳ {}", safe(name))).cyan())),
            );
            lines.extend(own.map(|line| format!("  {line}")));
        }
    }
    lines
}

fn facts(hit: &Hit, with_index: bool) -> String {
    let facts = [
        with_index.then(|| format!("index {}", hit.index)),
        hit.id.as_ref().map(|id| format!("id {id}")),
        hit.routing.as_ref().map(|key| format!("routing {key}")),
        hit.score.map(|score| format!("score {score:.3}")),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    if facts.is_empty() { String::new() } else { format!("({})", safe(&facts.join(", "))) }
}

/// The fields to show, with their matches marked, and how many others there are.
fn marked_fields(hit: &Hit) -> (Vec<(String, String)>, usize) {
    let mut highlights = hit.highlight.clone();
    let (mut fields, mut left_out) = (Vec::new(), 0);
    for (name, value) in hit.source.as_deref().map(document::fields).unwrap_or_default() {
        if value.is_empty() {
            continue;
        }
        // A multi-field such as `title.keyword` is another view of the same text.
        let is_view = |field: &String| {
            field.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let views: Vec<_> = highlights.extract_if(.., |field, _| is_view(field)).collect();
        match views.first() {
            Some((_, fragments)) => fields.push((name, with_matches(&value, fragments))),
            None if fields.len() < MOST_FIELDS => fields.push((name, shortened(&value))),
            None => left_out += 1,
        }
    }
    fields.extend(highlights.into_iter().map(|(name, fragments)| (name, fragments.join(" … "))));
    (fields, left_out)
}

fn shortened(value: &str) -> String {
    match value.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", value[..end].trim_end()),
        None => value.to_owned(),
    }
}

fn unmarked(text: &str) -> String {
    text.replace([MATCH_START, MATCH_END], "")
}

/// A short value whole, with its fragments in their places; of a long one, the fragments alone.
fn with_matches(value: &str, fragments: &[String]) -> String {
    let fits = value.chars().nth(LONGEST_VALUE).is_none();
    if fits && fragments.iter().all(|fragment| value.contains(&unmarked(fragment))) {
        return fragments
            .iter()
            .fold(value.to_owned(), |text, fragment| text.replacen(&unmarked(fragment), fragment, 1));
    }
    let opens = fits || fragments.first().is_some_and(|first| value.starts_with(&unmarked(first)));
    let closes = fits || fragments.last().is_some_and(|last| value.ends_with(&unmarked(last)));
    format!("{}{}{}", if opens { "" } else { "… " }, fragments.join(" … "), if closes { "" } else { " …" })
}

/// Marked text made safe and put on one line, with its matches in colour.
fn coloured(marked: &str, bold: bool) -> String {
    let plain = if bold { console::Style::new().bold() } else { console::Style::new() };
    let flowed = marked.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let mut text = String::new();
    for piece in flowed.split(MATCH_END) {
        let (before, matched) = piece.split_once(MATCH_START).unwrap_or((piece, ""));
        text += &plain.apply_to(safe(before)).to_string();
        if !matched.is_empty() {
            text += &style(safe(matched)).yellow().bold().to_string();
        }
    }
    text
}
