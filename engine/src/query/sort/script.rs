//! The sort by `_script`.

use serde_json::Value;

use super::number_style::NumberStyle;
use super::{MODES, Missing, ORDERS, Sort, SortBy, SortKey};
use crate::error::{Error, Result};
use crate::json::Object;
use crate::script::Script;

impl Sort {
    /// By the number that a script gives, which has `doc` and `_score`.
    pub fn by_script(script: Script) -> Self {
        Self { script: Some((script, false)), ..Self::by("_script") }
    }

    /// By the string that a script gives.
    pub fn by_text_script(script: Script) -> Self {
        Self { script: Some((script, true)), ..Self::by("_script") }
    }

    pub(super) fn read_script(options: &Value) -> Result<Self> {
        let mut options = Object::new("_script", options)?;
        let script = Script::from_value(options.required("script")?)?;
        let types = [("number", false), ("string", true)];
        let is_text = options.required_as("type", |options, key| options.choice(key, &types))?;
        let sort = Self::new("_script".into(), options.choice("order", ORDERS)?);
        // A script gives one value, which every mode picks.
        options.choice("mode", MODES)?;
        options.finish(&["nested", "nested_path", "nested_filter"])?;
        Ok(Self { script: Some((script, is_text)), ..sort })
    }

    pub(super) fn resolve_script(&self, script: &Script, is_text: bool) -> Result<SortKey> {
        if self.missing != Missing::Last || self.unmapped_type.is_some() || !self.objects.steps.is_empty() {
            return Err(Error::argument(
                "a sort by script takes no missing value, unmapped type or nested path",
            ));
        }
        script.check_variables(&["doc", "_score"])?;
        Ok(self.key(
            SortBy::Script { script: script.clone(), is_text },
            (!is_text).then_some(NumberStyle::Double),
        ))
    }
}
