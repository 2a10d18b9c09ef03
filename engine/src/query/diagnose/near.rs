//! For a search that found nothing: a word that no document has, and the one like it that some do.

use super::doubt::{DoubtKind, Severity};
use super::values::{Subject, Verdict};
use super::words::{analyse, analyzers};
use super::{Examiner, Vocabulary};
use crate::analysis::Span;
use crate::error::Result;
use crate::json::brief;
use crate::mapping::{Field, Meaning};
use crate::query::string::{Leaf, escaped, quoted};

/// A stretch of a value, and the term that one field looks up for it.
struct Lookup<'a> {
    written: &'a str,
    field: &'a Field,
    term: String,
}

pub(super) fn check(examiner: Examiner, subject: &Subject) -> Result<Option<Verdict>> {
    let (Leaf::Words(text) | Leaf::Phrase(text, _), Some(terms)) = (subject.leaf, examiner.vocabulary) else {
        return Ok(None);
    };
    let mut lookups = lookups(subject, text);
    lookups.sort_by_key(|lookup| lookup.written);
    for word in lookups.chunk_by(|a, b| a.written == b.written) {
        let Some((near, advice)) = near_term(terms, word)? else { continue };
        let written = word[0].written;
        let problem = format!("no document has {:?}, and some have {:?}", brief(&written), brief(&near));
        let meant = text.replacen(written, &near, 1);
        let is_phrase = matches!(subject.leaf, Leaf::Phrase(..)) || meant.contains(' ');
        let value = if is_phrase { quoted(&meant) } else { escaped(&meant) };
        let verdict =
            subject.verdict(DoubtKind::NearWord, Severity::Warning, &problem).settled_by(Some(value));
        return Ok(Some(advice.into_iter().fold(verdict, Verdict::advising)));
    }
    Ok(None)
}

/// Each word in each text field, or the whole value in a keyword field that was named.
fn lookups<'a>(subject: &Subject<'a>, text: &'a str) -> Vec<Lookup<'a>> {
    if let Some(field) = subject.named_field()
        && let Meaning::Keyword(keyword) = field.meaning()
    {
        // The search itself has refused a text that cannot be normalized.
        let term = keyword.normalized(text).map(|term| Lookup { written: text, field, term: term.into() });
        return term.into_iter().collect();
    }
    let mut lookups = Vec::new();
    for (field, analyzer) in analyzers(subject) {
        let tokens = analyse(analyzer, text);
        let lookup = |span: &Span| {
            Some(Lookup { written: text.get(span.source())?, field, term: tokens.term(span).into() })
        };
        lookups.extend(tokens.spans().iter().filter_map(lookup));
    }
    lookups
}

/// `None` if any field has the word as it is.
fn near_term(terms: &dyn Vocabulary, word: &[Lookup]) -> Result<Option<(String, Option<&'static str>)>> {
    for lookup in word {
        if terms.has(lookup.field, &lookup.term)? {
            return Ok(None);
        }
    }
    for lookup in word {
        if let Some(other) = terms.other_spelling(lookup.field, &lookup.term)? {
            let advice = match lookup.field.meaning() {
                Meaning::Keyword(_) => "a keyword field matches case and accents exactly",
                _ => "accents count, unless the field's analyzer has the filter asciifolding",
            };
            return Ok(Some((other, Some(advice))));
        }
    }
    for lookup in word {
        if let Some(close) = terms.closest(lookup.field, &lookup.term)? {
            return Ok(Some((close, None)));
        }
    }
    Ok(None)
}
