//! `flattened` and `flat_object`: an object of any keys, whose leaves are keywords.
//!
//! The field holds the leaves. Its hidden part holds each leaf behind its dotted path, so that the values under one
//! path are a range of terms.

use std::sync::Arc;

use super::{FieldKind, Keyword, Meaning, OptionReader, TakeTerm, TermType, WholeType, key_prefix};
use crate::error::{Error, Result};
use crate::mapping::schema::check_length;
use crate::mapping::whole::Whole;

const DEFAULT_DEPTH: u32 = 20;

#[derive(Clone, Debug)]
struct Flattened {
    name: &'static str,
    leaves: Keyword,
    null_value: Option<String>,
    depth_limit: u32,
    /// Whether this is the hidden part.
    with_paths: bool,
}

pub(super) fn read(options: &mut OptionReader, name: &'static str) -> Result<FieldKind> {
    let leaves = super::keyword::read_options(options, name)?;
    let null_value = options.common.null_value.take();
    // OpenSearch's type has no limit of its own.
    let usual_depth = if name == "flattened" { DEFAULT_DEPTH } else { u32::MAX };
    let depth_limit = options.count("depth_limit", usual_depth)?.unwrap_or(usual_depth);
    let own = Flattened { name, leaves, null_value, depth_limit, with_paths: false };
    options.add_hidden_part(FieldKind::Whole(Arc::new(Flattened { with_paths: true, ..own.clone() })));
    options.common.has_keys = true;
    Ok(FieldKind::Whole(Arc::new(own)))
}

impl WholeType for Flattened {
    fn name(&self) -> &'static str {
        self.name
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Keyword(&self.leaves)
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        value.for_each(&mut |object| {
            object.members("an object")?;
            self.walk(object, "", 0, take)
        })
    }
}

impl Flattened {
    fn walk(&self, value: &Whole, path: &str, depth: u32, take: TakeTerm) -> Result<()> {
        match value {
            Whole::Array(items) => items.iter().try_for_each(|item| self.walk(item, path, depth, take)),
            Whole::Object(_) if depth >= self.depth_limit => {
                Err(Error::document(format!("the object is deeper than its depth_limit of {depth}")))
            }
            Whole::Object(members) => members.iter().try_for_each(|(key, value)| {
                if key.contains('\0') {
                    return Err(Error::document("a key cannot hold the character NUL"));
                }
                let path = if depth == 0 { key.to_string() } else { format!("{path}.{key}") };
                check_length(&path)?;
                self.walk(value, &path, depth + 1, take)
            }),
            _ if value.is_null() => self.null_value.iter().try_for_each(|text| self.leaf(path, text, take)),
            Whole::Scalar(_, text) => self.leaf(path, text, take),
        }
    }

    fn leaf(&self, path: &str, text: &str, take: TakeTerm) -> Result<()> {
        if self.leaves.leaves_out(text) {
            return Ok(());
        }
        let term = self.leaves.normalized(text)?;
        if self.with_paths { take(&(key_prefix(path) + &term)) } else { take(&term) }
    }
}
