//! `dense_vector` and `knn_vector`. A vector is checked and stays in `_source`; only `exists` finds it.

use std::sync::Arc;

use serde_json::Value;

use super::{FieldKind, Meaning, OptionReader, PRESENT, TakeTerm, WholeType};
use crate::error::{Error, Result};
use crate::mapping::whole::Whole;

/// OpenSearch's limit, which is above Elasticsearch's.
const MAX_DIMENSIONS: u32 = 16_000;

#[derive(Debug)]
struct Vector {
    name: &'static str,
    /// How many numbers it has, if the mapping says.
    length: Option<usize>,
    of_bytes: bool,
    /// A vector of zeros has no angle.
    is_compared_by_angle: bool,
}

pub(super) fn read_dense(options: &mut OptionReader) -> Result<FieldKind> {
    let element = options.choice("element_type", &["float", "bfloat16", "byte", "bit"])?;
    let similarity =
        options.choice("similarity", &["cosine", "dot_product", "l2_norm", "max_inner_product"])?;
    let is_indexed = options.switch("index", true)?;
    options.verbatim("index_options", "an object", Value::is_object)?;
    let is_cosine = is_indexed && similarity.is_none_or(|name| name == "cosine");
    read(options, "dense_vector", "dims", element, is_cosine)
}

pub(super) fn read_knn(options: &mut OptionReader) -> Result<FieldKind> {
    options.object.required("dimension")?;
    let element = options.choice("data_type", &["float", "byte", "binary"])?;
    let spaces = ["l1", "l2", "linf", "cosinesimil", "innerproduct", "hamming"];
    let space = options.choice("space_type", &spaces)?;
    let space = space.or(options.object.get("method").and_then(|method| method["space_type"].as_str()));
    options.verbatim("method", "an object", Value::is_object)?;
    options.choice("mode", &["in_memory", "on_disk"])?;
    options.choice("compression_level", &["1x", "2x", "4x", "8x", "16x", "32x", "64x"])?;
    options.switch("doc_values", true)?;
    read(options, "knn_vector", "dimension", element, space == Some("cosinesimil"))
}

fn read(
    options: &mut OptionReader,
    name: &'static str,
    size_key: &'static str,
    element: Option<&str>,
    is_cosine: bool,
) -> Result<FieldKind> {
    let of_bits = matches!(element, Some("bit" | "binary"));
    let per_number = if of_bits { 8 } else { 1 };
    let dimensions = options.count(size_key, u32::MAX)?;
    if dimensions.is_some_and(|size| !(1..=MAX_DIMENSIONS).contains(&size) || size % per_number != 0) {
        let problem = format!("{size_key:?} is from 1 to {MAX_DIMENSIONS}, and for bits a multiple of 8");
        return options.placed(Err(Error::mapping(problem)));
    }
    options.common.indexed = true;
    Ok(FieldKind::Whole(Arc::new(Vector {
        name,
        length: dimensions.map(|size| (size / per_number) as usize),
        of_bytes: of_bits || element == Some("byte"),
        is_compared_by_angle: is_cosine && !of_bits,
    })))
}

impl WholeType for Vector {
    fn name(&self) -> &'static str {
        self.name
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Opaque
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        let Whole::Array(items) = value else { return Err(value.is_not("an array of numbers")) };
        let wanted = self.length.unwrap_or(items.len().clamp(1, MAX_DIMENSIONS as usize));
        if items.len() != wanted {
            return Err(Error::document(format!("the vector has {} numbers, not {wanted}", items.len())));
        }
        let mut is_zero = true;
        for item in items {
            is_zero &= self.element(item)? == 0.0;
        }
        if is_zero && self.is_compared_by_angle {
            return Err(Error::document("a vector of zeros has no cosine"));
        }
        take(PRESENT)
    }
}

impl Vector {
    fn element(&self, item: &Whole) -> Result<f32> {
        let expected = if self.of_bytes { "an integer from -128 to 127" } else { "a finite number" };
        let fits = |number: &f32| match self.of_bytes {
            true => number.fract() == 0.0 && (-128.0..=127.0).contains(number),
            false => number.is_finite(),
        };
        item.scalar(expected)?.text.parse().ok().filter(fits).ok_or_else(|| item.is_not(expected))
    }
}
