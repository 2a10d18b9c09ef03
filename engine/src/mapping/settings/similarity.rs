//! How terms are scored, as `index.similarity` says: by BM25, as a constant, or by a script.

use std::sync::Arc;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::script::Formula;

#[derive(Clone, Debug)]
pub(crate) struct Similarity {
    pub k1: f32,
    pub b: f32,
    /// Multiplies scores by `k1 + 1`, as Elasticsearch does.
    pub legacy: bool,
    /// A match scores its boost: no term is rarer than another, and `k1` is 0.
    pub boolean: bool,
    /// Takes the place of BM25.
    pub scripts: Option<Arc<Scripts>>,
}

impl Similarity {
    /// Scripts are the same only if they are one.
    pub fn is_same(&self, other: &Self) -> bool {
        let parts =
            |own: &Self| (own.k1, own.b, own.legacy, own.boolean, own.scripts.as_ref().map(Arc::as_ptr));
        parts(self) == parts(other)
    }
}

#[derive(Debug)]
pub(crate) struct Scripts {
    /// Gives the other its `weight`.
    pub weight: Option<Formula>,
    pub score: Formula,
}

impl Default for Similarity {
    fn default() -> Self {
        Self { k1: 1.2, b: 0.75, legacy: false, boolean: false, scripts: None }
    }
}

impl Similarity {
    pub(super) fn built_in(name: &str) -> Result<Self> {
        const TYPES: &[&str] = &["BM25", "LegacyBM25", "boolean"];
        const UNSUPPORTED: &[&str] = &["classic", "DFI", "DFR", "IB", "LMDirichlet", "LMJelinekMercer"];
        if !TYPES.contains(&name) {
            return Err(json::unknown("similarity", name, TYPES, UNSUPPORTED));
        }
        if name == "boolean" {
            return Ok(Self { k1: 0.0, boolean: true, ..Self::default() });
        }
        Ok(Self { legacy: name == "LegacyBM25", ..Self::default() })
    }

    pub(super) fn read(name: &str, value: &Value) -> Result<Self> {
        let name = format!("similarity.{name}");
        let mut object = Object::new(&name, value)?;
        let type_name = object.required_string("type")?;
        let base = match type_name {
            "scripted" => {
                let scripts =
                    Scripts::read(&mut object).map_err(|error| error.within(format_args!("[{name}]")))?;
                Self { scripts: Some(Arc::new(scripts)), ..Self::default() }
            }
            _ => Self::built_in(type_name)?,
        };
        if base.boolean || base.scripts.is_some() {
            return object.finish(&[]).map(|()| base);
        }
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

impl Scripts {
    fn read(options: &mut Object) -> Result<Self> {
        let weight = options.get("weight_script").map(read_script).transpose()?;
        Ok(Self { weight, score: read_script(options.required("script")?)? })
    }
}

fn read_script(script: &Value) -> Result<Formula> {
    if let Some(source) = script.as_str() {
        return Formula::compile(source);
    }
    let mut options = Object::new("script", script)?;
    let source = options.required_string("source")?;
    options.read("lang", "painless", |lang| (lang == "painless").then_some(()))?;
    options.finish(&["id", "params"])?;
    Formula::compile(source)
}
