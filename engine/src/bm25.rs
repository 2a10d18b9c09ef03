//! BM25 as Lucene computes it, bit for bit, and bounds on it that hold under any statistics.

use std::cell::RefCell;
use std::sync::Arc;

use crate::codec::norm;
use crate::mapping::Similarity;

/// The length that each norm byte stands for.
const LENGTHS: [f32; 256] = {
    let (mut lengths, mut norm) = ([0.0; 256], 0);
    while norm < 256 {
        lengths[norm] = norm::decode(norm as u8) as f32;
        norm += 1;
    }
    lengths
};

/// Covers the rounding of the few `f32` steps between a bound and a score.
const ROUNDING_MARGIN: f32 = 1.0 + 1e-6;

/// How many documents have a field, and how many tokens they hold in it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct FieldTotals {
    pub docs: u64,
    pub tokens: u64,
}

impl FieldTotals {
    pub fn count(&mut self, tokens: u64) {
        *self = self.plus(Self { docs: u64::from(tokens > 0), tokens });
    }

    pub fn plus(self, other: Self) -> Self {
        Self { docs: self.docs.saturating_add(other.docs), tokens: self.tokens.saturating_add(other.tokens) }
    }

    pub fn minus(self, other: Self) -> Self {
        Self { docs: self.docs.saturating_sub(other.docs), tokens: self.tokens.saturating_sub(other.tokens) }
    }

    pub fn average_length(self) -> f32 {
        (self.tokens.max(1) as f64 / self.docs.max(1) as f64) as f32
    }

    pub fn idf(self, doc_freq: u64) -> f32 {
        (1.0 + (self.docs.saturating_sub(doc_freq) as f64 + 0.5) / (doc_freq as f64 + 0.5)).ln() as f32
    }
}

/// The part of BM25 that all terms of a field share in one search.
#[derive(Debug)]
pub(crate) struct FieldModel {
    pub similarity: Similarity,
    pub totals: FieldTotals,
    inverse_norms: [f32; 256],
}

impl FieldModel {
    pub fn new(similarity: Similarity, totals: FieldTotals) -> Self {
        let inverse_norms = inverse_norms(similarity.k1, similarity.b, totals.average_length());
        Self { similarity, totals, inverse_norms }
    }

    /// [`Self::new`], or this thread's last if that is the same. Making one is a good part of a small search.
    pub fn shared(similarity: &Similarity, totals: FieldTotals) -> Arc<Self> {
        thread_local! {
            static LAST: RefCell<Option<Arc<FieldModel>>> = const { RefCell::new(None) };
        }
        LAST.with_borrow_mut(|last| {
            last.take_if(|model| model.totals != totals || !model.similarity.is_same(similarity));
            last.get_or_insert_with(|| Arc::new(Self::new(similarity.clone(), totals))).clone()
        })
    }
}

fn inverse_norms(k1: f32, b: f32, average: f32) -> [f32; 256] {
    crate::simd::dispatch(
        #[inline(always)]
        move || {
            let mut norms = LENGTHS;
            norms.iter_mut().for_each(|length| *length = 1.0 / (k1 * ((1.0 - b) + b * *length / average)));
            norms
        },
    )
}

/// Scores one term or phrase.
#[derive(Clone, Debug)]
pub(crate) struct Weight {
    pub model: Arc<FieldModel>,
    pub boost: f32,
    pub idf: f32,
    weight: f32,
    /// Under a scripted similarity: how many documents have each of its terms.
    doc_freqs: Vec<u64>,
}

impl Weight {
    /// For a model with scripts. Nothing bounds their scores, so only [`Self::any_score`] can give them.
    pub fn scripted(model: Arc<FieldModel>, boost: f32, doc_freqs: Vec<u64>) -> Self {
        Self { model, boost, idf: 1.0, weight: f32::MAX, doc_freqs }
    }

    pub fn is_scripted(&self) -> bool {
        self.model.similarity.scripts.is_some()
    }

    /// [`Self::score`], or the sum of what the script gives each term. What is not above zero counts as zero.
    pub fn any_score(&self, freq: f32, norm: u8) -> f32 {
        let Some(scripts) = &self.model.similarity.scripts else { return self.score(freq, norm) };
        let (FieldTotals { docs, tokens }, length) = (self.model.totals, LENGTHS[usize::from(norm)]);
        let of_term = |&doc_freq: &u64| {
            let inputs = |weight| {
                [
                    self.boost.into(),
                    docs as f64,
                    tokens as f64,
                    doc_freq as f64,
                    freq.into(),
                    length.into(),
                    weight,
                ]
            };
            let weight = scripts.weight.as_ref().map_or(1.0, |script| script.evaluate(inputs(1.0)));
            scripts.score.evaluate(inputs(weight))
        };
        let score = self.doc_freqs.iter().map(of_term).sum::<f64>() as f32;
        if score > 0.0 { score.min(f32::MAX) } else { 0.0 }
    }

    pub fn new(model: Arc<FieldModel>, boost: f32, idf: f32) -> Self {
        let boost = if model.similarity.legacy { boost * (1.0 + model.similarity.k1) } else { boost };
        let idf = if model.similarity.boolean { 1.0 } else { idf };
        Self { model, boost, idf, weight: (boost * idf).abs().min(f32::MAX), doc_freqs: Vec::new() }
    }

    /// What no score exceeds.
    pub fn limit(&self) -> f32 {
        self.weight
    }

    #[inline(always)]
    pub fn curve(&self) -> Curve<'_> {
        Curve { weight: self.weight, inverse_norms: &self.model.inverse_norms }
    }

    #[inline(always)]
    pub fn score(&self, freq: f32, norm: u8) -> f32 {
        self.curve().score(freq, norm)
    }

    /// No document with this frequency or less scores `floor`, however short it is.
    #[inline]
    pub fn hopeless_freq(&self, floor: f32) -> u32 {
        let estimate = (floor / (self.weight - floor) / self.curve().inverse_norm(0)) as u32;
        let is_hopeless = |&freq: &u32| self.score(freq as f32, 0) < floor;
        [estimate, estimate.saturating_sub(1)].into_iter().find(is_hopeless).unwrap_or(0)
    }

    /// Translates the impacts that a segment recorded under its own `basis`. A keyword field has none.
    pub fn bounds(&self, basis: Option<ImpactBasis>) -> Bounds {
        let Similarity { k1, b, .. } = self.model.similarity;
        let drift = basis
            .filter(|basis| basis.b == b)
            .map(|basis| self.model.totals.average_length() / basis.average_length);
        let (most, least) = drift.map_or((f32::INFINITY, 0.0), |drift| {
            (drift.max(1.0) * ROUNDING_MARGIN / k1, drift.min(1.0) / ROUNDING_MARGIN / k1)
        });
        Bounds { weight: self.weight, most, least }
    }
}

/// All that a weight's scores depend on. A loop that has it by value keeps it in registers, and can be vectorised.
#[derive(Clone, Copy)]
pub(crate) struct Curve<'a> {
    weight: f32,
    pub inverse_norms: &'a [f32; 256],
}

impl Curve<'_> {
    #[inline(always)]
    pub fn inverse_norm(self, norm: u8) -> f32 {
        self.inverse_norms[usize::from(norm)]
    }

    /// The score for a frequency times an inverse norm. It never falls as that product grows.
    #[inline(always)]
    pub fn saturate(self, product: f32) -> f32 {
        self.weight - self.weight / (1.0 + product)
    }

    #[inline(always)]
    pub fn score(self, freq: f32, norm: u8) -> f32 {
        self.saturate(freq * self.inverse_norm(norm))
    }
}

/// The parameters under which a segment's impacts were computed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImpactBasis {
    pub b: f32,
    pub average_length: f32,
}

impl ImpactBasis {
    /// A posting's impact is its frequency times this table's entry for its norm.
    pub fn factors(self) -> [f32; 256] {
        inverse_norms(1.0, self.b, self.average_length)
    }
}

/// The greatest `tf / (1 − b + b × length / average)` in a block of postings, rounded up to a float of 5
/// exponent and 11 fraction bits. Impacts order as their codes do.
pub(crate) type Impact = u16;

const IMPACT_SHIFT: u32 = 12;
const LEAST_IMPACT_BITS: u32 = (127 - 16) << 23;

pub(crate) fn impact(value: f32) -> Impact {
    let code = value.to_bits().saturating_sub(LEAST_IMPACT_BITS).div_ceil(1 << IMPACT_SHIFT);
    code.try_into().unwrap_or(Impact::MAX)
}

#[inline(always)]
fn impact_value(impact: Impact) -> f32 {
    f32::from_bits((u32::from(impact) << IMPACT_SHIFT) + LEAST_IMPACT_BITS)
}

/// What a block's impact says of its scores.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    weight: f32,
    most: f32,
    least: f32,
}

impl Bounds {
    /// No document of the block scores more.
    #[inline(always)]
    pub fn most(&self, impact: Impact) -> f32 {
        if impact == Impact::MAX {
            return self.weight;
        }
        self.weight - self.weight / (1.0 + impact_value(impact) * self.most)
    }

    /// Some document of the block scores at least this, though it may be deleted.
    pub fn reached(&self, impact: Impact) -> f32 {
        let Some(below) = impact.checked_sub(1) else { return 0.0 };
        self.weight - self.weight / (1.0 + impact_value(below) * self.least)
    }

    /// A block with a lower impact cannot score `floor`.
    #[inline]
    pub fn needed(&self, floor: f32) -> Impact {
        let floor = floor - self.weight * (ROUNDING_MARGIN - 1.0);
        let product = (floor / (self.weight - floor) / self.most).max(0.0);
        impact(product.abs()).saturating_sub(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_enclose_the_score_whatever_the_two_averages() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..3000 {
            let similarity = Similarity { k1: random.f32() * 3.0, b: random.f32(), ..Similarity::default() };
            let totals = FieldTotals { docs: 100, tokens: random.u64(100..100_000) };
            let weight = Weight::new(Arc::new(FieldModel::new(similarity.clone(), totals)), 1.0, 2.5);
            let own = if random.bool() { totals.average_length() } else { 1.0 + random.f32() * 900.0 };
            let basis = ImpactBasis { b: similarity.b, average_length: own };
            let (freq, norm) = (random.u32(1..300) as f32, random.u8(1..));
            let impact = impact(freq * basis.factors()[usize::from(norm)]);
            let (bounds, score) = (weight.bounds(Some(basis)), weight.score(freq, norm));
            assert!(bounds.reached(impact) <= score && score <= bounds.most(impact));
            assert!(bounds.needed(score) <= impact);
            assert!((weight.hopeless_freq(score) as f32) < freq);
        }
    }
}
