//! Synonym rules as they are written, in Solr's format or WordNet's.

use crate::analysis::lists::{self, bad_rule, flag};
use crate::error::Result;
use crate::json::Object;

/// The settings of a synonym filter. Its phrases become terms only as part of an analyzer.
#[derive(Debug)]
pub(in crate::analysis) struct Rules {
    pub(super) rules: Vec<Rule>,
    pub(super) graph: bool,
    /// A phrase that analysis leaves nothing of is skipped, not refused.
    pub(super) lenient: bool,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub phrases: Vec<String>,
    /// What replaces each of the phrases. Without, each is joined by all the others.
    pub replacements: Option<Vec<String>>,
}

impl Rules {
    pub fn read(options: &mut Object<'_>, graph: bool) -> Result<Self> {
        // The first only lets a cluster read the file again. OpenSearch ignores the second too.
        options.boolean("updateable")?;
        options.boolean("ignore_case")?;
        let lines = lists::required(options, "synonyms")?;
        let lines = lines.iter().flat_map(|entry| entry.lines()).filter(|line| lists::is_rule(line));
        let mut rules = match lists::one_of(options, "format", &["solr", "wordnet"])? {
            "wordnet" => wordnet_rules(lines)?,
            _ => lines.map(solr_rule).collect::<Result<_>>()?,
        };
        if !flag(options, "expand", true)? {
            for rule in &mut rules {
                rule.replacements.get_or_insert_with(|| rule.phrases.iter().take(1).cloned().collect());
            }
        }
        Ok(Self { rules, graph, lenient: flag(options, "lenient", false)? })
    }
}

/// `a, b c` or `a, b => c, d`.
fn solr_rule(line: &str) -> Result<Rule> {
    let phrases = |side| split(side, ",").into_iter().map(unescaped).collect();
    match split(line, "=>")[..] {
        [side] => Ok(Rule { phrases: phrases(side), replacements: None }),
        [from, to] => Ok(Rule { phrases: phrases(from), replacements: Some(phrases(to)) }),
        _ => Err(bad_rule(line, "it must have one \"=>\" between words, or none")),
    }
}

/// The pieces that are not empty between the separators that no backslash precedes.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        if c == '\\' {
            chars.next();
        } else if at >= start && text[at..].starts_with(separator) {
            pieces.push(&text[start..at]);
            start = at + separator.len();
        }
    }
    pieces.push(&text[start..]);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

fn unescaped(phrase: &str) -> String {
    let mut chars = phrase.chars();
    let plain =
        std::iter::from_fn(|| chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c }));
    plain.collect::<String>().trim_ascii().to_owned()
}

/// Lines such as `s(100000001,1,'abstain',v,1,0).`, of which neighbours with the same number are synonyms.
fn wordnet_rules<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Vec<Rule>> {
    let entry = |line: &'a str| {
        let (set, rest) = line.strip_prefix("s(")?.split_once(',')?;
        Some((set, rest.split_once('\'')?.1.rsplit_once('\'')?.0.replace("''", "'")))
    };
    let entries =
        lines.map(|line| entry(line).ok_or_else(|| bad_rule(line, "it is not in WordNet's format")));
    let entries = entries.collect::<Result<Vec<_>>>()?;
    let sets = entries.chunk_by(|a, b| a.0 == b.0);
    Ok(sets
        .map(|set| Rule { phrases: set.iter().map(|(_, word)| word.clone()).collect(), replacements: None })
        .collect())
}
