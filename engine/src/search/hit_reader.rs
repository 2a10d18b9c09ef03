//! Gives a hit what its [`HitOptions`] ask for, be it a document or a nested object.

use serde_json::Value;

use super::highlights::Highlights;
use super::metadata::{Envelope, Metadata};
use super::response::Hit;
use crate::deadline::Clock;
use crate::error::{ErrorKind, Result};
use crate::exec::{Plan, Planner, SegmentScript, SegmentSearch};
use crate::fetch::{FieldReader, Highlighter, shown_object, shown_source};
use crate::json;
use crate::mapping::{Definition, IGNORED_FIELD, mend_surrogates};
use crate::numbering::DocId;
use crate::query::{HitOptions, Node, ScriptField, SourceFilter};
use crate::segment::{DocumentReader, SegmentView};

/// Hit options against one mapping.
pub(super) struct HitReader<'a> {
    options: &'a HitOptions,
    definition: &'a Definition,
    filter: SourceFilter,
    highlighter: Option<Highlights<'a>>,
    fields: FieldReader<'a>,
    metadata: Vec<Metadata>,
}

impl<'a> HitReader<'a> {
    /// `query` is what highlights mark, and `level` the path of the hits if they are nested objects.
    pub fn new(
        options: &'a HitOptions,
        definition: &'a Definition,
        query: &Node,
        level: &str,
        clock: Clock,
    ) -> Result<Self> {
        let limit = definition.options().limits.script_fields;
        limit.check("the number of script_fields", || options.script_fields.len())?;
        let highlighter = options.highlight.as_ref().map(|asked| {
            Highlighter::new(asked, query, definition, level, clock)
                .map(|highlighter| Highlights::new(highlighter, asked, definition))
        });
        let fields = FieldReader::new(&options.fields, definition)?;
        let metadata = Metadata::among(&options.fields);
        let filter = options.source.for_index(definition);
        Ok(Self { options, definition, filter, highlighter: highlighter.transpose()?, fields, metadata })
    }

    /// For a hit that is a document. `documents` reads the target's segment.
    pub fn read(
        &self,
        hit: &mut Hit,
        target: &SegmentSearch,
        documents: &mut DocumentReader,
        doc: DocId,
    ) -> Result<()> {
        let options = self.options;
        if !options.is_anonymous {
            let (id, routing) = documents.key(doc)?;
            (hit.id, hit.routing) = (Some(id.to_owned()), routing.map(str::to_owned));
            if self.definition.field(IGNORED_FIELD).is_some() {
                hit.ignored = ignored_fields(target.view, doc)?;
            }
        }
        hit.version = options.version.then(|| target.view.version(doc)).transpose()?;
        hit.seq_no = options.seq_no.then(|| target.view.seq(doc)).transpose()?.map(|seq| seq.0);
        if !self.metadata.is_empty() {
            self.add_metadata(hit, &Envelope::read(target.view, documents, doc)?);
        }
        if options.source.disabled && self.highlighter.is_none() && !self.needs_source() {
            return self.add_findings(hit, target, doc, "{}", None);
        }
        let source = documents.source(doc)?;
        let shown = shown_source(source, self.definition)?;
        if let Some(shown) = &shown {
            hit.source = self.filter.apply(shown)?.map(Into::into);
        }
        self.add_findings(hit, target, doc, source, shown.as_deref())
    }

    /// For a hit that is a nested object. `alone` is a document that holds nothing else.
    pub fn read_object(
        &self,
        hit: &mut Hit,
        objects: &SegmentSearch,
        object: DocId,
        alone: &str,
        document: &Envelope,
    ) -> Result<()> {
        self.add_metadata(hit, document);
        hit.source = shown_object(alone, self.definition, &self.filter)?;
        self.add_findings(hit, objects, object, alone, shown_source(alone, self.definition)?.as_deref())
    }

    fn add_metadata(&self, hit: &mut Hit, document: &Envelope) {
        self.metadata.iter().for_each(|metadata| metadata.add_to(hit, document));
    }

    fn needs_source(&self) -> bool {
        self.fields.needs_source() || self.options.script_fields.iter().any(ScriptField::needs_source)
    }

    /// A list is the field's values, and anything else is its one value.
    fn scripted(
        &self,
        field: &ScriptField,
        view: &SegmentView,
        doc: DocId,
        source: &str,
    ) -> Result<Vec<Value>> {
        let mut script = SegmentScript::new(&field.script, self.definition, view);
        if field.needs_source() {
            let source = script.runner.import(&json::parse(&mend_surrogates(source), "the source")?);
            script.runner.set_params([("_source", source)]);
        }
        let result = script.run(doc)?;
        Ok(match script.runner.export(&result)? {
            Value::Array(values) => values,
            value => vec![value],
        })
    }

    fn add_findings(
        &self,
        hit: &mut Hit,
        target: &SegmentSearch,
        doc: DocId,
        source: &str,
        shown: Option<&str>,
    ) -> Result<()> {
        if !self.options.fields.is_empty() {
            hit.fields.extend(self.fields.read(target.view, doc, source, shown.unwrap_or("{}"))?);
        }
        for field in &self.options.script_fields {
            match self.scripted(field, target.view, doc, shown.unwrap_or("{}")) {
                Ok(values) => {
                    hit.fields.retain(|(name, _)| *name != field.name);
                    hit.fields.push((field.name.clone(), values));
                }
                Err(error) if field.ignores_failure && error.kind() == ErrorKind::InvalidArgument => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(highlighter) = &self.highlighter {
            hit.highlight = highlighter.of(source, shown.unwrap_or("{}"), target.deadline)?;
        }
        if self.options.explain {
            hit.explanation = target.explain(doc)?.map(Box::new);
        }
        target.deadline.admit(|| hit.bytes())
    }
}

fn ignored_fields(view: &SegmentView, doc: DocId) -> Result<Vec<String>> {
    let Some((column, names)) = view.ordinals(IGNORED_FIELD)?.zip(view.dictionary(IGNORED_FIELD)) else {
        return Ok(Vec::new());
    };
    column.values(doc).map(|ordinal| names.term(ordinal as u32)).collect()
}

/// The queries that have a `_name`. Each runs again on the page's hits alone.
pub(super) struct NamedPlans<'a> {
    plans: Vec<(&'a str, Plan<'a>)>,
    with_scores: bool,
}

impl<'a> NamedPlans<'a> {
    pub fn new(named: &'a [(String, Node)], options: &HitOptions, planner: &mut Planner<'a>) -> Result<Self> {
        let with_scores = options.named_scores;
        let plans = named.iter().map(|(name, node)| {
            Ok((name.as_str(), if with_scores { planner.scoring(node)? } else { planner.matching(node)? }))
        });
        Ok(Self { plans: plans.collect::<Result<_>>()?, with_scores })
    }

    pub fn add_to(&self, hit: &mut Hit, target: &SegmentSearch, doc: DocId) -> Result<()> {
        for (name, plan) in &self.plans {
            if let [Some(score)] = (SegmentSearch { plan, ..*target }).scores(&[doc])?[..] {
                hit.matched_queries.push((*name).to_owned());
                hit.matched_scores.extend(self.with_scores.then_some(score));
            }
        }
        Ok(())
    }
}
