//! How near two vectors are, and what that scores.

use crate::simd::vectors;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Metric {
    Cosine,
    /// Elasticsearch's `dot_product` of floats, which have length 1.
    UnitProduct,
    /// Its `dot_product` of bytes.
    ByteProduct,
    InnerProduct,
    Euclidean,
    Manhattan,
    Chebyshev,
    /// OpenSearch's, which scores as any distance does.
    Hamming,
    /// Elasticsearch's, which scores the share of the bits that agree.
    SharedBits,
}

impl Metric {
    /// Greater is nearer. A distance is negated, and the Euclidean one is squared.
    pub fn closeness(self, a: &[f32], b: &[f32]) -> f64 {
        match self {
            Self::Cosine => vectors::cosine(a, b),
            Self::UnitProduct | Self::ByteProduct | Self::InnerProduct => vectors::dot(a, b),
            Self::Euclidean => -vectors::squared_distance(a, b),
            Self::Manhattan => -vectors::manhattan_distance(a, b),
            Self::Chebyshev => -vectors::greatest_difference(a, b),
            Self::Hamming | Self::SharedBits => -vectors::differing_bits(a, b),
        }
    }

    /// For vectors of `length` numbers. It never falls as closeness rises.
    pub fn score(self, closeness: f64, length: usize) -> f32 {
        let score = match self {
            Self::Cosine | Self::UnitProduct => (1.0 + closeness) / 2.0,
            Self::ByteProduct => 0.5 + closeness / (32_768.0 * length as f64),
            Self::InnerProduct if closeness >= 0.0 => 1.0 + closeness,
            Self::InnerProduct | Self::Euclidean | Self::Manhattan | Self::Chebyshev | Self::Hamming => {
                1.0 / (1.0 - closeness.min(0.0))
            }
            Self::SharedBits => 1.0 + closeness / (8.0 * length as f64),
        };
        (score as f32).clamp(0.0, f32::MAX)
    }

    /// The closeness that Elasticsearch's `similarity` asks for.
    pub fn closeness_of_similarity(self, similarity: f64) -> f64 {
        match self {
            Self::Cosine | Self::UnitProduct | Self::ByteProduct | Self::InnerProduct => similarity,
            Self::Euclidean => -similarity * similarity.abs(),
            Self::Manhattan | Self::Chebyshev | Self::Hamming | Self::SharedBits => -similarity,
        }
    }

    /// The closeness that OpenSearch's `max_distance` asks for.
    pub fn closeness_of_distance(self, distance: f64) -> f64 {
        if self == Self::Cosine { 1.0 - distance } else { -distance }
    }
}
