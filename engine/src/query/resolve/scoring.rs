//! What the options of a text field make of the terms and phrases that are searched in it.

use super::Resolver;
use crate::error::{Error, Result};
use crate::limits::MAX_CLAUSES;
use crate::mapping::{Detail, FieldId, Meaning, TextField};
use crate::query::node::{Node, Phrase};

impl Resolver<'_> {
    pub(super) fn by_text_options(&self, mut leaf: Node) -> Result<Node> {
        let field = match &leaf {
            Node::Term { field, .. } | Node::Phrase(Phrase { field, .. }) => *field,
            Node::Paths(paths) if let Some(first) = paths.first() => first.field,
            _ => return Ok(leaf),
        };
        let field = &self.definition.fields()[field as usize];
        let Meaning::Text(text) = field.meaning() else { return Ok(leaf) };
        let phrases = match &mut leaf {
            Node::Phrase(phrase) => std::slice::from_mut(phrase),
            Node::Paths(paths) => paths,
            _ => &mut [][..],
        };
        for phrase in phrases {
            if text.detail != Detail::Positions && phrase.slots.len() > 1 {
                return Err(Error::argument(format!("the {field} has no positions, so it takes no phrase"))
                    .with_hint("remove its \"index_options\", and reindex"));
            }
            if ends_in_full_prefix(phrase, text) {
                phrase.prefix_expansions = Some(MAX_CLAUSES);
            }
        }
        Ok(match leaf {
            _ if text.is_match_only => Node::Constant(Box::new(leaf)),
            Node::Phrase(phrase) if text.largest_shingle > 1 => in_shingles(phrase, text.largest_shingle),
            _ => leaf,
        })
    }
}

/// A cluster looks such a prefix up as one term, so `max_expansions` does not cut its matches.
fn ends_in_full_prefix(phrase: &Phrase, text: &TextField) -> bool {
    let (Some(lengths), Some((_, last))) = (&text.full_prefixes, phrase.slots.last()) else { return false };
    phrase.prefix_expansions.is_some() && last.iter().all(|prefix| lengths.contains(&prefix.chars().count()))
}

/// As on a cluster, a plain phrase is searched and scored in the part with the longest runs of words that it fills.
fn in_shingles(phrase: Phrase, largest: usize) -> Node {
    let is_plain =
        (0..).zip(&phrase.slots).all(|(place, (position, terms))| *position == place && terms.len() == 1);
    if !is_plain || phrase.slots.len() < 2 || phrase.slop > 0 || phrase.prefix_expansions.is_some() {
        return Node::Phrase(phrase);
    }
    let words: Vec<&str> = phrase.slots.iter().map(|(_, terms)| terms[0].as_str()).collect();
    let size = largest.min(words.len());
    let slots = (0..).zip(words.windows(size)).map(|(position, run)| (position, vec![run.join(" ")]));
    Node::Phrase(Phrase { field: phrase.field + (size - 1) as FieldId, slots: slots.collect(), ..phrase })
}
