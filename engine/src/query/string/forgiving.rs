//! Respells a query string so that it forgives more. The result is in Lucene's syntax, so a cluster reads it alike.
//!
//! A text that cannot be parsed stays as it is, for the search to say why.

use std::ops::Range;

use super::{Leaf, Syntax, lucene, to_lucene_syntax, words_in};

/// A shorter word has too many neighbours.
const SHORTEST_FUZZY_WORD: usize = 4;

/// A word that is neither quoted nor a pattern.
struct Word {
    place: Range<usize>,
    /// Whether it stands among others without an operator, so that they are all looked for in one field.
    is_in_run: bool,
}

/// Lets each plain word match in a field of its own. Otherwise a row of words scores, and under `AND` must
/// match, within one field.
///
/// ```
/// assert_eq!(shardwell::with_words_apart("tolstoy war year:>1860"), "(tolstoy) (war) year:>1860");
/// ```
pub fn with_words_apart(text: &str) -> String {
    respell(text, |word, is_in_run| is_in_run.then(|| format!("({word})")))
}

/// Lets each plain word of four letters or more match its near spellings too, which score less.
///
/// ```
/// assert_eq!(shardwell::with_near_spellings("title:wale -sea"), "title:(wale OR wale~) -sea");
/// ```
pub fn with_near_spellings(text: &str) -> String {
    respell(text, |word, _| {
        let is_spelt = word.chars().all(char::is_alphabetic) && word.chars().count() >= SHORTEST_FUZZY_WORD;
        is_spelt.then(|| format!("({word} OR {word}~)"))
    })
}

/// Whether [`with_words_apart`] would change the meaning of a text.
pub fn has_word_run(text: &str) -> bool {
    plain_words(&to_lucene_syntax(text)).iter().any(|word| word.is_in_run)
}

fn respell(text: &str, spelling: impl Fn(&str, bool) -> Option<String>) -> String {
    let text = to_lucene_syntax(text);
    let (mut spelt, mut copied) = (String::new(), 0);
    for Word { place, is_in_run } in plain_words(&text) {
        if let Some(other) = spelling(&text[place.clone()], is_in_run) {
            spelt += &text[copied..place.start];
            spelt += &other;
            copied = place.end;
        }
    }
    spelt + &text[copied..]
}

fn plain_words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    if let Ok(syntax) = lucene::parse(text) {
        gather(text, &syntax, &mut words);
    }
    words
}

/// What must not match is left alone: forgiving there would find less.
fn gather(text: &str, group: &Syntax, words: &mut Vec<Word>) {
    let Syntax::Clauses(clauses) = group else { return };
    for clause in clauses.iter().filter(|clause| clause.modifier != Some(super::Occur::MustNot)) {
        let operand = if let Syntax::Boost(inner, _) = &clause.syntax { inner } else { &clause.syntax };
        match operand {
            Syntax::Leaf { field, leaf: Leaf::Words(_) } if field.as_deref() != Some("_exists_") => {
                let places = words_in(text, clause.extent.value.clone());
                words.extend(places.map(|(place, _)| Word { place, is_in_run: clause.is_run }));
            }
            _ => gather(text, operand, words),
        }
    }
}
