//! `cross_fields` and `combined_fields`: each word of a text is looked for in several fields at once.
//!
//! The text is analysed once for the fields that share an analyzer, by the code of `match`. While a [`Blend`] is set,
//! that code hands each position and each phrase to this module.

use super::Resolver;
use super::fields::{Queried, forgiving};
use super::text::search_analyzer;
use crate::analysis::Analyzer;
use crate::error::{Error, Result};
use crate::query::matching::{Blending, FieldSet, MatchOptions};
use crate::query::node::{Blended, Node};

pub(super) struct Blend<'a> {
    fields: Vec<(Queried<'a>, f32)>,
    blending: Blending,
    tie_breaker: f32,
    lenient: bool,
}

impl<'a> Resolver<'a> {
    pub(super) fn blended_match(
        &mut self,
        fields: &FieldSet,
        text: &str,
        options: &MatchOptions,
        blending: Blending,
    ) -> Result<Node> {
        let named = self.named_analyzer(options.analyzer.as_deref())?;
        let targets = self.targets(&fields.fields, options.lenient)?;
        let (tie_breaker, lenient) = (fields.tie_breaker, targets.lenient);
        let groups = by_analyzer(&targets.list, named.as_deref());
        if blending == Blending::Combined {
            check_combinable(&targets.list, groups.len())?;
        }
        let mut clauses = Vec::new();
        for (analyzer, fields) in groups {
            let (first, boost) = fields[0];
            let is_alone = fields.len() == 1 && blending == Blending::Cross;
            self.blend = (!is_alone).then_some(Blend { fields, blending, tie_breaker, lenient });
            let node = self.whole_match(first, text, analyzer, options);
            self.blend = None;
            clauses.extend(
                forgiving(node, lenient)?.map(|node| node.boosted(if is_alone { boost } else { 1.0 })),
            );
        }
        Ok(Node::DisMax { clauses, tie_breaker })
    }

    /// The terms of one position, in every field. Only those of text fields have statistics to share.
    pub(super) fn blended_terms(&mut self, blend: Blend<'a>, words: &[String]) -> Result<Node> {
        let (mut terms, mut clauses) = (Vec::new(), Vec::new());
        for &(target, boost) in &blend.fields {
            for word in words {
                match (forgiving(self.term(target, word).map(Some), blend.lenient)?, target) {
                    (_, Queried::Field(field)) if blend.blending == Blending::Combined => {
                        terms.push((field.id, word.clone(), boost));
                    }
                    (Some(Node::Term { field, term }), _) => terms.push((field, term, boost)),
                    (other, _) => clauses.extend(other.map(|node| node.boosted(boost))),
                }
            }
        }
        let Blend { blending, tie_breaker, .. } = blend;
        clauses.push(Node::Blended(Blended { terms, blending, tie_breaker }));
        self.blend = Some(blend);
        Ok(Node::DisMax { clauses, tie_breaker })
    }

    /// A phrase, which a synonym of several words makes, lies in one field.
    pub(super) fn in_each_field(
        &mut self,
        blend: Blend<'a>,
        mut query: impl FnMut(&mut Self, Queried<'a>) -> Result<Node>,
    ) -> Result<Node> {
        let mut clauses = Vec::new();
        for &(target, boost) in &blend.fields {
            clauses.extend(
                forgiving(query(self, target).map(Some), blend.lenient)?.map(|node| node.boosted(boost)),
            );
        }
        let tie_breaker = blend.tie_breaker;
        self.blend = Some(blend);
        Ok(Node::DisMax { clauses, tie_breaker })
    }
}

type Group<'a, 'n> = (Option<&'n Analyzer>, Vec<(Queried<'a>, f32)>);

/// A field that is not analysed is a group of its own.
fn by_analyzer<'a: 'n, 'n>(fields: &[(Queried<'a>, f32)], named: Option<&'n Analyzer>) -> Vec<Group<'a, 'n>> {
    let mut groups: Vec<Group> = Vec::new();
    for &(target, boost) in fields {
        let analyzer = named.or(search_analyzer(target));
        match groups
            .iter_mut()
            .find(|(other, _)| other.zip(analyzer).is_some_and(|(a, b)| std::ptr::eq(a, b)))
        {
            Some((_, members)) => members.push((target, boost)),
            None => groups.push((analyzer, vec![(target, boost)])),
        }
    }
    groups
}

fn check_combinable(fields: &[(Queried, f32)], analyzers: usize) -> Result<()> {
    let problem = match fields.iter().find(|(target, _)| search_analyzer(*target).is_none()) {
        Some((target, _)) => format!("the field {:?} is not text", target.name()),
        None if analyzers > 1 => "all fields must have the same search analyzer".into(),
        None if fields.iter().any(|&(_, boost)| boost < 1.0) => "a field's boost must be at least 1".into(),
        None => return Ok(()),
    };
    Err(Error::argument(format!("[combined_fields] {problem}")))
}
