//! What a diagnosis says, and the refusal that it becomes when documents would be removed.

use std::fmt;

use crate::error::{Error, ErrorKind, Result};

/// The ways in which a query can miss what its author meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DoubtKind {
    /// The mapping has no field of this name.
    UnmappedField,
    /// The field's type cannot read the value, so the clause matches nothing.
    UnreadableValue,
    /// A range compares words or characters, where numbers or dates were meant.
    TextualRange,
    /// A value falls into several words or none, or loses characters.
    SplitValue,
    /// A pattern reaches across words, and is matched against each word alone.
    PatternAcrossWords,
    /// A date stands for another span of time than it seems to.
    PartialDate,
    /// An operator is in lower case, is missing, or is mixed with another.
    Operator,
    /// Quotes, a comparison or a field's name are not spelt as the syntax needs.
    Spelling,
    /// Documents with other routing keys match too.
    OtherRoutingKeys,
    /// No document has a word, and some have one like it.
    NearWord,
    /// A field of nested objects is used outside them, or another field among them.
    OtherLevel,
}

/// How much a doubt weighs in a search. Any doubt refuses a removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// It is the usual way to search, where ranking puts the best matches first.
    Harmless,
    /// The answer is likely to mislead.
    Warning,
    /// A clause of [`Query::string`](crate::Query::string) cannot match anything in this index.
    Error,
}

/// One place where a query most likely says something else than was meant. It displays as a sentence that
/// names the clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    kind: DoubtKind,
    severity: Severity,
    message: String,
    advice: Option<String>,
    field: Option<String>,
}

impl Doubt {
    pub(crate) fn new(kind: DoubtKind, severity: Severity, message: String) -> Self {
        Self { kind, severity, message, advice: None, field: None }
    }

    pub(crate) fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub(super) fn about(self, field: &str) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// What is doubted.
    pub fn kind(&self) -> DoubtKind {
        self.kind
    }

    /// How much it weighs in a search.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The name that the mapping lacks, for [`DoubtKind::UnmappedField`].
    #[doc(hidden)]
    pub fn unmapped_field(&self) -> Option<&str> {
        self.field.as_deref()
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The doubts about a request.
///
/// ```
/// # use shardwell::*;
/// let mapping = r#"{"mappings": {"properties": {"status": {"type": "keyword"}, "team": {"type": "keyword"}}}}"#;
/// let request = SearchRequest::new(Query::string("status:closed and team:red"));
/// let diagnosis = request.diagnose("tickets", &Definition::from_json(mapping)?)?;
/// assert_eq!(diagnosis.doubts()[0].kind(), DoubtKind::Operator);
/// assert_eq!(diagnosis.suggestion(), Some("status:closed AND team:red"));
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    doubts: Vec<Doubt>,
    suggestion: Option<String>,
}

impl Diagnosis {
    /// In the order in which they were found. Empty if the query means what it seems to.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    /// The request's query string as it was most likely meant, if one is known that raises no doubt.
    pub fn suggestion(&self) -> Option<&str> {
        self.suggestion.as_deref()
    }

    /// What to do about all the doubts, a line each, with the suggestion last.
    pub fn advice(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.doubts.iter().filter_map(|doubt| doubt.advice.clone()).collect();
        lines.dedup();
        let suggestion = self.suggestion().filter(|_| !self.doubts.is_empty());
        lines.extend(suggestion.map(|query| format!("if this is what you mean, write: {query}")));
        lines
    }

    /// Drops the doubts that `keep` does not take.
    pub fn retain(&mut self, keep: impl FnMut(&Doubt) -> bool) {
        self.doubts.retain(keep);
    }

    /// An error of kind [`ErrorKind::AmbiguousQuery`] that states every doubt, if there is one.
    pub(crate) fn refuse_any(&self) -> Result<()> {
        if self.doubts.is_empty() {
            return Ok(());
        }
        let problems: Vec<_> = self.doubts.iter().map(|doubt| doubt.message.as_str()).collect();
        let mut advice = self.advice();
        advice.push("--loose takes the query as it stands, as Elasticsearch would".to_owned());
        Err(Error::new(ErrorKind::AmbiguousQuery, problems.join("\n")).with_hint(advice.join("\n")))
    }

    /// Refuses a delete that has doubts. One that only names unmapped fields and matches nothing goes
    /// through: the fields may simply not have been written yet.
    #[doc(hidden)]
    pub fn refuse_delete<E: From<Error>>(
        &self,
        count_matches: impl FnOnce() -> Result<u64, E>,
    ) -> Result<(), E> {
        let is_unmapped = |doubt: &Doubt| doubt.kind == DoubtKind::UnmappedField;
        if self.doubts.is_empty() || (self.doubts.iter().all(is_unmapped) && count_matches()? == 0) {
            return Ok(());
        }
        Ok(self.refuse_any().map_err(|error| error.within("nothing was deleted"))?)
    }

    /// Records that `matches` documents on the shards of these routing keys have other keys.
    #[doc(hidden)]
    pub fn add_other_keys(&mut self, keys: &[String], matches: u64) {
        if matches == 0 {
            return;
        }
        let listed: Vec<_> = keys.iter().map(|key| crate::query::string::quoted(key)).collect();
        let listed = listed.join(" OR ");
        let message = format!(
            "the routing key {listed} picks a shard and is no filter: {matches} of the matches there \
             came under other keys"
        );
        let advice = format!("to stay within the key, add: AND _routing:({listed})");
        self.add(Doubt::new(DoubtKind::OtherRoutingKeys, Severity::Warning, message).advising(advice));
    }

    pub(super) fn add(&mut self, doubt: Doubt) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    pub(super) fn suggest(&mut self, query: Option<String>) {
        self.suggestion = self.suggestion.take().or(query);
    }
}
