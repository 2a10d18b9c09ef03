//! What the command and the Python package do with a request before they run it: its lookups, and its doubts.

use shardwell::{Diagnosis, SearchRequest, Severity, Snapshot};

use crate::error::{Error, ErrorKind, Result};

/// The request with the values of its terms lookups. `open` gives the commits of the index that one names.
pub fn with_lookups<E: From<shardwell::Error>>(
    request: SearchRequest,
    open: impl Fn(&str) -> Result<Vec<Snapshot>, E>,
) -> Result<SearchRequest, E> {
    request.look_up_terms_by_query(&open)?.look_up_terms(|index, id, routing| {
        Ok(open(index)?.iter().find_map(|snapshot| snapshot.get(id, routing).transpose()).transpose()?)
    })
}

/// What is doubtful in a request, for each of the indexes that it is put to.
pub struct Doubts(Vec<Diagnosis>);

impl Doubts {
    /// Diagnoses it against each commit.
    pub fn of(request: &SearchRequest, snapshots: &[Snapshot]) -> Result<Self> {
        let diagnoses = snapshots.iter().map(|snapshot| snapshot.diagnose(request));
        Ok(Self(diagnoses.collect::<shardwell::Result<_>>()?))
    }

    /// Refuses a request with a value that cannot be read, unless some index can read them all.
    pub fn refuse_unreadable(&self) -> Result<()> {
        let errors: Vec<_> = self.at_least(Severity::Error).collect();
        let Some(first) = errors.first().filter(|_| errors.len() == self.0.len()) else { return Ok(()) };
        let error = Error::new(ErrorKind::Engine(shardwell::ErrorKind::InvalidArgument), &first.doubts()[0]);
        let advice = first.advice();
        Err(if advice.is_empty() { error } else { error.with_hint(advice.join("\n")) })
    }

    /// What may mislead, for each index in which something may.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnosis> {
        self.at_least(Severity::Warning)
    }

    /// None of them is empty.
    fn at_least(&self, least: Severity) -> impl Iterator<Item = Diagnosis> {
        self.0.iter().cloned().filter_map(move |mut diagnosis| {
            diagnosis.retain(|doubt| doubt.severity() >= least);
            (!diagnosis.doubts().is_empty()).then_some(diagnosis)
        })
    }
}

impl From<Diagnosis> for Doubts {
    fn from(diagnosis: Diagnosis) -> Self {
        Self(vec![diagnosis])
    }
}
