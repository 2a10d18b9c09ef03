//! What analysis does to a value in a text field: it may leave several words, none, or less than was written.

use super::Examiner;
use super::doubt::{DoubtKind, Severity};
use super::values::{Subject, Verdict, keyword_twin};
use crate::analysis::{Analyzer, Tokens, utf16_length};
use crate::error::Result;
use crate::json::brief;
use crate::mapping::{Field, Meaning};
use crate::query::pattern::Piece;
use crate::query::string::{Leaf, quoted};

/// Of a value with more words, a message names the first ones.
const WORDS_NAMED: usize = 4;

pub(super) fn check(examiner: Examiner, subject: &Subject) -> Result<Option<Verdict>> {
    let sample = |text: &str| vec![Piece::Literal(text.into())];
    Ok(match subject.leaf {
        Leaf::Words(text) | Leaf::Phrase(text, _) => return check_value(examiner, subject, text),
        Leaf::Prefix(text) => {
            check_pattern(examiner, subject, &[Piece::Literal(text.clone()), Piece::AnyText])
        }
        Leaf::Wildcard(pieces) => check_pattern(examiner, subject, pieces),
        Leaf::Fuzzy(term, _) => check_pattern(examiner, subject, &sample(term)),
        Leaf::Regexp(source) => literal_symbols(source).find_map(|symbol| {
            check_pattern(examiner, subject, &[Piece::AnyChar, Piece::Literal(symbol.into()), Piece::AnyChar])
        }),
        Leaf::Range(..) | Leaf::Anything => None,
    })
}

fn check_value(examiner: Examiner, subject: &Subject, text: &str) -> Result<Option<Verdict>> {
    if let Some(verdict) = past_length_limit(subject, text) {
        return Ok(Some(verdict));
    }
    let analysed: Vec<_> =
        analyzers(subject).map(|(field, analyzer)| (field, analyse(analyzer, text))).collect();
    let has_other_fields = analysed.len() < subject.fields.len();
    if !analysed.is_empty() && analysed.iter().all(|(_, tokens)| tokens.spans().is_empty()) {
        let may_match_whole = has_other_fields && text.contains(char::is_alphanumeric);
        return Ok((!may_match_whole).then(|| without_words(examiner, subject, text)));
    }
    let is_loose = matches!(subject.leaf, Leaf::Words(_)) && subject.takes_any_word;
    if let Some((field, tokens)) = analysed.iter().find(|(_, tokens)| is_loose && has_several_words(tokens)) {
        return split(examiner, subject, field, text, tokens).map(Some);
    }
    Ok(analysed.first().and_then(|(field, tokens)| shortened(examiner, subject, field, text, tokens)))
}

/// `owner:""`, as a script with an unset variable writes it.
fn without_words(examiner: Examiner, subject: &Subject, text: &str) -> Verdict {
    let severity = if subject.is_named { Severity::Warning } else { Severity::Harmless };
    let outcome = if subject.spelling.is_some() { "is left out of the query" } else { "matches nothing" };
    let problem = format!("the value has no word to search for, so the clause {outcome}");
    let verdict = subject.verdict(DoubtKind::SplitValue, severity, &problem);
    match subject.named_field().and_then(|field| keyword_twin(examiner, field)) {
        Some(twin) => verdict.moved_to(twin, Some(quoted(text))),
        None => verdict,
    }
}

/// `email:ana@example.org` is `ana` or `example.org`.
fn split(
    examiner: Examiner,
    subject: &Subject,
    field: &Field,
    text: &str,
    tokens: &Tokens,
) -> Result<Verdict> {
    let mut words: Vec<_> = tokens
        .spans()
        .iter()
        .map(|span| format!("{:?}", brief(&tokens.term(span))))
        .take(WORDS_NAMED)
        .collect();
    words.extend((tokens.spans().len() > WORDS_NAMED).then(|| "…".to_owned()));
    let problem =
        format!("the value falls into the words {}, and any one of them is enough", words.join(", "));
    // Scripts without spaces, and hyphens in prose, are meant to be cut.
    let is_prose = text.chars().all(char::is_alphanumeric)
        || (!subject.is_named && text.chars().all(|c| c.is_alphabetic() || "-'’".contains(c)));
    let severity = if is_prose { Severity::Harmless } else { Severity::Warning };
    let verdict = subject.verdict(DoubtKind::SplitValue, severity, &problem);

    let twin = keyword_twin(examiner, field).filter(|_| subject.is_named);
    Ok(match twin.zip(examiner.vocabulary) {
        Some((twin, terms)) if terms.has(twin, text)? => verdict.moved_to(twin, Some(quoted(text))),
        _ => verdict.advising("a phrase needs all the words, in their order").settled_by(Some(quoted(text))),
    })
}

/// `lang:C++` is `lang:c`, and `path:/login` is any path with that word. Quotes ask for words, and get them.
fn shortened(
    examiner: Examiner,
    subject: &Subject,
    field: &Field,
    text: &str,
    tokens: &Tokens,
) -> Option<Verdict> {
    let is_unquoted = subject.spelling.is_some_and(|spelling| !spelling.starts_with('"'));
    let is_kept = |at: usize| tokens.spans().iter().any(|span| span.source().contains(&at));
    let (_, lost) = text.char_indices().find(|&(at, c)| !c.is_alphanumeric() && !is_kept(at))?;
    if !is_unquoted || (matches!(subject.leaf, Leaf::Words(_)) && has_several_words(tokens)) {
        return None;
    }
    let problem = format!("the {lost:?} is no part of a word, so values without it match too");
    let verdict = subject.verdict(DoubtKind::SplitValue, Severity::Harmless, &problem);
    Some(match keyword_twin(examiner, field).filter(|_| subject.is_named) {
        Some(twin) => verdict.moved_to(twin, Some(quoted(text))),
        None => verdict.advising("double quotes ask for the words alone"),
    })
}

fn past_length_limit(subject: &Subject, text: &str) -> Option<Verdict> {
    let field = subject.named_field()?;
    let Meaning::Keyword(keyword) = field.meaning() else { return None };
    let limit = keyword.ignore_above.filter(|&limit| utf16_length(text) > limit)?;
    let problem =
        format!("the value is longer than the {limit} characters that {:?} keeps (ignore_above)", field.name);
    Some(subject.verdict(DoubtKind::UnreadableValue, Severity::Warning, &problem))
}

/// `email:*@example.org` is matched against `ana` and `example.org`, one at a time.
fn check_pattern(examiner: Examiner, subject: &Subject, pieces: &[Piece]) -> Option<Verdict> {
    let has_keywords = subject.fields.iter().any(|field| field.is_keyword());
    let mut texts = subject.fields.iter().filter_map(|field| match field.meaning() {
        Meaning::Text(text) => Some((*field, &*text.analyzer)),
        _ => None,
    });
    let (field, _) = texts.clone().next().filter(|_| !has_keywords)?;
    // Whether a point joins its neighbours depends on whether they are letters or digits.
    if texts.any(|(_, analyzer)| ['a', '0'].into_iter().any(|filler| fits_one_word(analyzer, pieces, filler)))
    {
        return None;
    }
    let problem = format!(
        "no single word of the text field {:?} can match, since this reaches across words",
        field.name
    );
    let verdict = subject.verdict(DoubtKind::PatternAcrossWords, Severity::Warning, &problem);
    Some(match keyword_twin(examiner, field) {
        Some(twin) => verdict.moved_to(twin, subject.spelling.map(str::to_owned)),
        None => verdict.advising("search for a phrase, or map the field as keyword"),
    })
}

/// Whether some text that the pattern matches is indexed as one word.
fn fits_one_word(analyzer: &Analyzer, pieces: &[Piece], filler: char) -> bool {
    let mut sample = String::new();
    for piece in pieces {
        match piece {
            Piece::Literal(text) => sample.push_str(text),
            Piece::AnyChar | Piece::AnyText => sample.push(filler),
        }
    }
    let tokens = analyse(analyzer, &sample);
    let spans = tokens.spans();
    // N-grams overlap, and may hold any part of the text.
    let overlap = spans.windows(2).any(|pair| pair[0].end > pair[1].start);
    let is_stop_word = spans.is_empty() && !sample.is_empty() && sample.chars().all(char::is_alphanumeric);
    overlap || is_stop_word || spans.iter().any(|span| span.source() == (0..sample.len()))
}

/// The characters other than letters and digits that a regular expression asks for, outside its classes.
fn literal_symbols(source: &str) -> impl Iterator<Item = char> {
    const OPERATORS: &str = r#".?+*|{}[]()"\#@&<>~"#;
    let (mut is_escaped, mut brackets) = (false, 0u32);
    source.chars().filter(move |&c| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        match c {
            _ if was_escaped => return brackets == 0 && !c.is_alphanumeric(),
            '\\' => is_escaped = true,
            '[' | '{' | '<' => brackets += 1,
            ']' | '}' | '>' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        brackets == 0 && !c.is_alphanumeric() && !OPERATORS.contains(c)
    })
}

/// The subject's text fields, each with the analyzer of its queries.
pub(super) fn analyzers<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (&'a Field, &'a Analyzer)> {
    subject.fields.iter().filter_map(|&field| match field.meaning() {
        Meaning::Text(text) => Some((field, &*text.search_analyzer)),
        _ => None,
    })
}

pub(super) fn analyse(analyzer: &Analyzer, text: &str) -> Tokens {
    let mut tokens = Tokens::default();
    analyzer.analyze(text, &mut tokens);
    tokens
}

fn has_several_words(tokens: &Tokens) -> bool {
    tokens.spans().windows(2).any(|pair| pair[0].position != pair[1].position)
}
