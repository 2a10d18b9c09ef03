//! Plans a `rank_feature` query: one score for each distinct value of the feature in each segment.

use crate::error::Result;
use crate::mapping::{Features, Field};
use crate::query::FeatureFunction;
use crate::segment::SegmentView;

pub(crate) struct FeaturePlan<'a> {
    pub field: &'a Field,
    /// For each segment in scope, unless it lacks the feature.
    pub tables: Vec<Option<ScoreTable>>,
}

/// A feature's terms are neighbours in the dictionary.
pub(crate) struct ScoreTable {
    /// The first and the last of their ordinals.
    pub ordinals: [(u64, u64); 1],
    pub scores: Vec<f32>,
}

impl<'a> FeaturePlan<'a> {
    /// The feature's terms start with `prefix`.
    pub(super) fn new(
        scope: &[&SegmentView],
        field: &'a Field,
        prefix: &str,
        function: FeatureFunction,
        boost: f32,
    ) -> Result<Self> {
        let mut mean = MeanCode::default();
        let found = scope.iter().map(|view| codes(view, field, prefix.as_bytes(), &mut mean));
        let found = found.collect::<Result<Vec<_>>>()?;
        let mean = mean.value();
        let table = |codes: Vec<(u32, u16)>| {
            let ordinals = [(codes.first()?.0.into(), codes.last()?.0.into())];
            let scores = codes.iter().map(|&(_, code)| function.score(Features::value_of(code), mean, boost));
            Some(ScoreTable { ordinals, scores: scores.collect() })
        };
        Ok(Self { field, tables: found.into_iter().map(table).collect() })
    }
}

/// Over live documents. A code grows about as its value's logarithm does.
#[derive(Default)]
struct MeanCode {
    sum: u64,
    docs: u64,
}

impl MeanCode {
    fn value(&self) -> f32 {
        Features::value_of((self.sum as f64 / self.docs.max(1) as f64) as f32 as u16)
    }
}

/// The ordinal and the code of each of the feature's terms in a segment.
fn codes(view: &SegmentView, field: &Field, prefix: &[u8], mean: &mut MeanCode) -> Result<Vec<(u32, u16)>> {
    let mut codes = Vec::new();
    let Some(dictionary) = view.dictionary(&field.name) else { return Ok(codes) };
    let mut terms = dictionary.cursor();
    terms.seek(prefix)?;
    while let Some(entry) = terms.advance()? {
        let Some(digits) = terms.term().strip_prefix(prefix) else { break };
        let code = Features::code_in(digits);
        let code = code.ok_or_else(|| view.input().file.corrupt("a rank feature's term has no value"))?;
        let docs = u64::from(view.live_doc_freq(&dictionary, &entry)?);
        mean.sum += docs * u64::from(code);
        mean.docs += docs;
        codes.push((entry.ord, code));
    }
    Ok(codes)
}
