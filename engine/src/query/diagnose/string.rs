//! Runs the checks on one query string, and edits it until none objects.

use std::ops::Range;

use super::Examiner;
use super::doubt::{Doubt, DoubtKind, Severity};
use super::parts::{Finding, Outline, Part, Run};
use super::values::{self, Subject, Verdict};
use crate::deadline::Clock;
use crate::error::{ErrorKind, Result};
use crate::json::brief;
use crate::limits::MAX_CLAUSES;
use crate::mapping::{Field, Meaning};
use crate::query::options::{Operator, WeightedField};
use crate::query::string::{Dialect, Leaf, StringQuery, Syntax, escaped, words_in};
use crate::query::tree::{Kind, Query};

/// A query that needs more edits than this is not a slip, and gets no suggestion.
const MAX_ROUNDS: usize = 8;
/// Nobody reads more, and each word of a long text could otherwise raise one.
const MAX_FINDINGS: usize = 10;

pub(super) struct StringCheck<'a> {
    pub examiner: Examiner<'a>,
    pub query: &'a StringQuery,
    pub text: &'a str,
    /// Their stretches never overlap: a misread stretch makes nonsense of every other check on it.
    findings: Vec<Finding>,
}

/// The query with every finding settled, if edits can do that.
pub(super) fn settled(
    examiner: Examiner,
    query: &StringQuery,
    findings: &[Finding],
) -> Result<Option<StringQuery>> {
    let Some(mut query) = edited(query, findings) else { return Ok(None) };
    for _ in 0..MAX_ROUNDS {
        let findings = StringCheck::new(examiner, &query).findings()?;
        if findings.is_empty() {
            return Ok(Some(query));
        }
        let Some(next) = edited(&query, &findings) else { break };
        query = next;
    }
    Ok(None)
}

fn edited(query: &StringQuery, findings: &[Finding]) -> Option<StringQuery> {
    let mut findings: Vec<_> = findings.iter().collect();
    findings.sort_by_key(|finding| finding.span.start);
    let mut text = query.text.clone();
    for finding in findings.iter().rev() {
        text.replace_range(finding.span.clone(), finding.replacement.as_deref()?);
    }
    (!findings.is_empty()).then(|| StringQuery::new(&text, query.dialect, query.options.clone()).ok())?
}

impl<'a> StringCheck<'a> {
    pub fn new(examiner: Examiner<'a>, query: &'a StringQuery) -> Self {
        Self { examiner, query, text: &query.text, findings: Vec::new() }
    }

    /// From the smallest unit of meaning to the largest: characters, operators, values, groups.
    pub fn findings(mut self) -> Result<Vec<Finding>> {
        let outline = Outline::of(self.text, &self.query.syntax);
        for group in &outline.groups {
            self.check_spelling(group);
            self.check_misspelt_operators(group);
        }
        for run in &outline.runs {
            self.check_run(run)?;
        }
        for group in &outline.groups {
            self.check_stray_words(group);
        }
        // Only a run of plain words can be longer, and what is wrong with its first words is wrong with it.
        for part in outline.parts().take(2 * MAX_CLAUSES) {
            self.check_value(part)?;
        }
        let has_findings = !self.findings.is_empty();
        for group in &outline.groups {
            self.check_grouping(group, has_findings);
        }
        Ok(self.findings)
    }

    pub fn is_claimed(&self, span: &Range<usize>) -> bool {
        let overlaps = |finding: &Finding| finding.span.start < span.end && span.start < finding.span.end;
        self.findings.len() == MAX_FINDINGS || self.findings.iter().any(overlaps)
    }

    pub fn report(&mut self, finding: Finding) {
        if self.is_claimed(&finding.span) {
            return;
        }
        self.findings.push(finding);
    }

    /// Makes room for a weightier finding, which a search would otherwise never show.
    pub fn drop_harmless(&mut self) {
        self.findings.retain(|finding| finding.doubt.severity() > Severity::Harmless);
    }

    /// A doubt whose sentence begins by quoting this stretch.
    pub fn doubt(&self, kind: DoubtKind, severity: Severity, span: &Range<usize>, problem: &str) -> Doubt {
        Doubt::new(kind, severity, format!("in {}, {problem}", self.clause(span)))
    }

    fn clause(&self, span: &Range<usize>) -> String {
        format!("`{}`", brief(&&self.text[span.clone()]))
    }

    fn check_value(&mut self, part: &Part) -> Result<()> {
        let (Some(leaf), span) = (part.leaf.as_deref(), part.extent.name..part.extent.value.end) else {
            return Ok(());
        };
        if self.is_claimed(&span) || part.field == Some("_exists_") {
            return Ok(());
        }
        let (clause, value) = (self.clause(&span), &self.text[part.extent.value.clone()]);
        let is_named = part.field.is_some_and(|name| !name.contains('*'));
        let subject = Subject {
            fields: self.fields(part.field)?,
            is_named,
            leaf,
            spelling: Some(value),
            takes_any_word: self.query.options.words.operator == Operator::Or,
            clause: &clause,
        };
        let verdict = match part.field.filter(|_| is_named).and_then(|name| self.unreadable(name, leaf)) {
            Some(problem) => Some(values::unreadable(&subject, self.unreadable_severity(), &problem)),
            None if self.query.options.words.analyzer.is_some() => None,
            None => values::check(self.examiner, &subject)?,
        };
        if let Some(Verdict { doubt, field, value: new_value }) = verdict {
            let name = match field {
                Some(field) => format!("{}:", escaped(&field)),
                None => self.text[span.start..part.extent.value.start].to_owned(),
            };
            self.report(Finding { doubt, span, replacement: new_value.map(|value| name + &value) });
        }
        Ok(())
    }

    /// `status:(200 404)` is one value to any field but a text field.
    fn check_run(&mut self, run: &Run) -> Result<()> {
        let field = self.examiner.definition.field(run.field);
        let severity = match (field.map(|field| (field, field.meaning())), self.examiner.vocabulary) {
            (Some((_, Meaning::Text(_))), _) => return Ok(()),
            (Some((field, Meaning::Keyword(_))), Some(terms)) if terms.has(field, run.text)? => {
                return Ok(());
            }
            (Some((_, Meaning::Keyword(_))), _) => Severity::Warning,
            (None, _) if ["_id", "_routing"].contains(&run.field) => Severity::Warning,
            _ if self.unreadable(run.field, &Leaf::Words(run.text.into())).is_some() => {
                self.unreadable_severity()
            }
            _ => return Ok(()),
        };
        let words: Vec<_> = words_in(self.text, run.span.clone()).map(|(span, _)| &self.text[span]).collect();
        let problem = format!("the field {:?} takes all the words as one value", brief(&run.field));
        let doubt = self.doubt(DoubtKind::Operator, severity, &run.span, &problem);
        self.report(Finding { doubt, span: run.span.clone(), replacement: Some(words.join(" OR ")) });
        Ok(())
    }

    /// What the search would say of this leaf, if it did not forgive a value that its field cannot read.
    fn unreadable(&self, field: &str, leaf: &Leaf) -> Option<String> {
        if self.query.options.words.lenient.is_some() {
            return None;
        }
        let mut options = self.query.options.clone();
        options.words.lenient = Some(false);
        let syntax = Syntax::Leaf { field: Some(field.into()), leaf: leaf.clone() };
        let alone = StringQuery { text: String::new(), dialect: self.query.dialect, syntax, options };
        // Any other error is one that the search itself reports.
        let error = Query::of(Kind::String(Box::new(alone)))
            .resolve(self.examiner.definition, self.examiner.level, Clock::default())
            .err()?;
        (error.kind() == ErrorKind::InvalidArgument).then(|| error.to_string())
    }

    fn unreadable_severity(&self) -> Severity {
        match self.query.dialect {
            Dialect::Typed => Severity::Error,
            Dialect::Lucene | Dialect::Simple => Severity::Warning,
        }
    }

    /// The searchable fields that a name or a pattern stands for; without one, the default fields.
    fn fields(&self, name: Option<&str>) -> Result<Vec<&'a Field>> {
        let definition = self.examiner.definition;
        let names = match (name, self.query.options.fields.fields.as_slice()) {
            (Some(name), _) => vec![name.to_owned()],
            (None, []) => {
                let defaults = definition.options().default_fields.iter();
                defaults.map(|name| Ok(WeightedField::parse(name)?.name)).collect::<Result<_>>()?
            }
            (None, given) => given.iter().map(|field| field.name.clone()).collect(),
        };
        let fields = names.iter().flat_map(|name| definition.fields_matching(name));
        Ok(fields.filter(|field| field.is_kept()).collect())
    }
}
