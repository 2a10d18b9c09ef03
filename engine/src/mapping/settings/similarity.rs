//! The parameters of BM25, as `index.similarity` gives them.

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json::{self, Object};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Similarity {
    pub k1: f32,
    pub b: f32,
    /// Multiplies scores by `k1 + 1`, as Elasticsearch does.
    pub legacy: bool,
}

impl Default for Similarity {
    fn default() -> Self {
        Self { k1: 1.2, b: 0.75, legacy: false }
    }
}

impl Similarity {
    pub(super) fn built_in(name: &str) -> Result<Self> {
        const TYPES: &[&str] = &["BM25", "LegacyBM25"];
        const UNSUPPORTED: &[&str] =
            &["boolean", "classic", "DFI", "DFR", "IB", "LMDirichlet", "LMJelinekMercer", "scripted"];
        if !TYPES.contains(&name) {
            return Err(json::unknown("similarity", name, TYPES, UNSUPPORTED));
        }
        Ok(Self { legacy: name == "LegacyBM25", ..Self::default() })
    }

    pub(super) fn read(name: &str, value: &Value) -> Result<Self> {
        let name = format!("similarity.{name}");
        let mut object = Object::new(&name, value)?;
        let base = Self::built_in(object.required("type")?.as_str().unwrap_or_default())?;
        let k1 = object.number("k1")?.map_or(base.k1, |k1| k1 as f32);
        let b = object.number("b")?.map_or(base.b, |b| b as f32);
        if !(0.0..=f32::MAX).contains(&k1) || !(0.0..=1.0).contains(&b) {
            return Err(Error::mapping(format!("[{name}] needs a k1 of 0 or more and a b from 0 to 1")));
        }
        if object.boolean("discount_overlaps")? == Some(false) {
            return Err(Error::unsupported(format!(
                "[{name}] \"discount_overlaps\": false is not supported"
            )));
        }
        object.finish(&[])?;
        Ok(Self { k1, b, ..base })
    }
}
