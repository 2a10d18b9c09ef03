//! `dense_vector` and `knn_vector`: an array of numbers that is one value, and is searched by its distance.

mod metric;

use serde_json::Value;

pub(crate) use self::metric::Metric;
use super::{FieldKind, OptionReader};
use crate::error::{Error, Result};
use crate::mapping::whole::Whole;
use crate::simd::vectors;

/// OpenSearch's limit, which is above Elasticsearch's.
pub(crate) const MAX_DIMENSIONS: u32 = 16_000;
/// How far the square of a length may be from 1 under `dot_product`, as in Elasticsearch.
const UNIT_TOLERANCE: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorType {
    pub(in crate::mapping) name: &'static str,
    /// How many numbers it has. If the mapping does not say, the first document does.
    pub length: Option<usize>,
    /// Eight bits are one byte too.
    pub of_bytes: bool,
    pub metric: Metric,
    /// A field with `"index": false` takes vectors that its metric cannot compare, for scripts.
    pub is_searchable: bool,
}

pub(super) fn read_dense(options: &mut OptionReader) -> Result<FieldKind> {
    let element = options.choice_or("element_type", "float", &["bfloat16", "byte", "bit"])?;
    let usual = if element == Some("bit") { "l2_norm" } else { "cosine" };
    let similarity =
        options.choice_or("similarity", usual, &["cosine", "dot_product", "l2_norm", "max_inner_product"])?;
    let metric = match (element, similarity) {
        (Some("bit"), None) => Metric::SharedBits,
        (Some("bit"), _) => {
            return options.placed(Err(Error::mapping("bits are compared by \"l2_norm\" alone")));
        }
        (Some("byte"), Some("dot_product")) => Metric::ByteProduct,
        (_, Some("dot_product")) => Metric::UnitProduct,
        (_, Some("l2_norm")) => Metric::Euclidean,
        (_, Some("max_inner_product")) => Metric::InnerProduct,
        _ => Metric::Cosine,
    };
    let is_searchable = options.switch("index", true)?;
    options.verbatim("index_options", "an object", Value::is_object)?;
    let of_bytes = matches!(element, Some("byte" | "bit"));
    VectorType { name: "dense_vector", length: None, of_bytes, metric, is_searchable }.sized(options, "dims")
}

pub(super) fn read_knn(options: &mut OptionReader) -> Result<FieldKind> {
    options.object.required("dimension")?;
    let element = options.choice("data_type", &["float", "byte", "binary"])?;
    let space =
        options.choice("space_type", &["l1", "l2", "linf", "cosinesimil", "innerproduct", "hamming"])?;
    let of_method = options.object.get("method").and_then(|method| method["space_type"].as_str());
    if space.zip(of_method).is_some_and(|(own, of_method)| own != of_method) {
        return options.placed(Err(Error::mapping("its \"space_type\" is not that of its \"method\"")));
    }
    let space = space.or(of_method);
    let metric = match (element, space) {
        (Some("binary"), None | Some("hamming")) => Metric::Hamming,
        (Some("binary"), _) | (_, Some("hamming")) => {
            return options
                .placed(Err(Error::mapping("\"binary\" vectors and \"hamming\" go only together")));
        }
        (_, None | Some("l2")) => Metric::Euclidean,
        (_, Some("l1")) => Metric::Manhattan,
        (_, Some("linf")) => Metric::Chebyshev,
        (_, Some("cosinesimil")) => Metric::Cosine,
        (_, Some("innerproduct")) => Metric::InnerProduct,
        (_, Some(other)) => {
            let problem = format!("the space_type {:?} is not supported", crate::json::brief(&other));
            return options.placed(Err(Error::unsupported(problem)));
        }
    };
    options.verbatim("method", "an object", Value::is_object)?;
    options.choice("mode", &["in_memory", "on_disk"])?;
    options.choice("compression_level", &["1x", "2x", "4x", "8x", "16x", "32x", "64x"])?;
    options.switch("doc_values", true)?;
    let of_bytes = matches!(element, Some("byte" | "binary"));
    VectorType { name: "knn_vector", length: None, of_bytes, metric, is_searchable: true }
        .sized(options, "dimension")
}

impl VectorType {
    fn sized(self, options: &mut OptionReader, key: &'static str) -> Result<FieldKind> {
        let (dimensions, per_number) = (options.count(key, u32::MAX)?, self.dimensions_per_number());
        if dimensions.is_some_and(|size| !(1..=MAX_DIMENSIONS).contains(&size) || size % per_number != 0) {
            let problem = format!("{key:?} is from 1 to {MAX_DIMENSIONS}, and for bits a multiple of 8");
            return options.placed(Err(Error::mapping(problem)));
        }
        options.common.indexed = true;
        Ok(FieldKind::Vectors(Self { length: dimensions.map(|size| (size / per_number) as usize), ..self }))
    }

    pub(in crate::mapping) fn dimensions_per_number(&self) -> u32 {
        if matches!(self.metric, Metric::Hamming | Metric::SharedBits) { 8 } else { 1 }
    }

    /// Appends a document's vector. After an error, what it has appended is of no use.
    pub(in crate::mapping) fn read(&self, value: &Whole, out: &mut Vec<f32>) -> Result<()> {
        let Whole::Array(items) = value else { return Err(value.is_not("an array of numbers")) };
        self.check_length(items.len())?;
        let start = out.len();
        for item in items {
            out.push(item.scalar("a number")?.text.parse().map_err(|_| item.is_not("a number"))?);
        }
        self.check(&out[start..])
    }

    /// Whether a document or a query may have this vector.
    pub fn check(&self, vector: &[f32]) -> Result<()> {
        self.check_length(vector.len())?;
        let is_byte = |number: f32| number.fract() == 0.0 && (-128.0..=127.0).contains(&number);
        let fits = |number: f32| if self.of_bytes { is_byte(number) } else { number.is_finite() };
        if let Some(misfit) = vector.iter().find(|&&number| !fits(number)) {
            let expected = if self.of_bytes { "an integer from -128 to 127" } else { "a finite float" };
            return Err(Error::document(format!("{misfit} is not {expected}")));
        }
        let square = vectors::dot(vector, vector);
        match self.metric {
            _ if !self.is_searchable => Ok(()),
            Metric::Cosine if square == 0.0 => Err(Error::document("a vector of zeros has no cosine")),
            Metric::UnitProduct if (square - 1.0).abs() > UNIT_TOLERANCE => {
                let problem = format!("\"dot_product\" takes vectors of length 1, not {:.4}", square.sqrt());
                Err(Error::document(problem)
                    .with_hint("\"cosine\" and \"max_inner_product\" take any length"))
            }
            _ => Ok(()),
        }
    }

    fn check_length(&self, length: usize) -> Result<()> {
        let most = (MAX_DIMENSIONS / self.dimensions_per_number()) as usize;
        let problem = match self.length {
            Some(wanted) if wanted != length => format!("the vector has {length} numbers, not {wanted}"),
            None if !(1..=most).contains(&length) => {
                format!("the vector has {length} numbers, not 1 to {most}")
            }
            _ => return Ok(()),
        };
        Err(Error::document(problem))
    }
}
