//! Moves an alias's writes on to a new index, once the present one is old or large enough.
//!
//! The new index is made first, and then one rename of the aliases moves the writes. A crash between the two
//! leaves the alias where it was, beside an empty index.

use serde_json::{Map, Value};

use super::{Catalog, check_new_name};
use crate::duration::parse_duration;
use crate::error::{Error, Result};
use crate::index::Index;
use crate::json::{self, brief};
use crate::manifest::check_vacant;
use crate::snapshot::Snapshot;

const MEASURES: [(&str, Measure); 5] = [
    ("age", Measure::Age),
    ("docs", Measure::Docs),
    ("size", Measure::Bytes),
    ("primary_shard_docs", Measure::ShardDocs),
    ("primary_shard_size", Measure::ShardBytes),
];

/// What [`Catalog::rollover`] is asked to do. The default rolls over at once, to the next number.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Rollover {
    conditions: Vec<Condition>,
    /// The new index's create-index body.
    body: Map<String, Value>,
    new_index: Option<String>,
    is_dry_run: bool,
}

#[derive(Clone, Debug)]
struct Condition {
    label: String,
    /// All that begin with `min_` must hold, and one of the others.
    is_required: bool,
    measure: Measure,
    least: u64,
}

#[derive(Clone, Copy, Debug)]
enum Measure {
    Age,
    Docs,
    Bytes,
    ShardDocs,
    ShardBytes,
}

/// What a rollover did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RolloverReport {
    /// The index that took the alias's writes.
    pub old_index: String,
    /// The one that takes them now, or would have.
    pub new_index: String,
    /// Whether it does.
    pub rolled_over: bool,
    /// Each condition, as in `[max_docs: 1000]`, and whether it holds.
    pub conditions: Vec<(String, bool)>,
}

impl Rollover {
    /// Reads the body of `_rollover`: `conditions`, and the new index's `settings`, `mappings` and `aliases`.
    pub fn from_json(body: &str) -> Result<Self> {
        if body.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut body = json::entries("rollover", &json::parse(body, "the rollover")?)?.clone();
        let given = body.shift_remove("conditions").unwrap_or_else(|| Map::new().into());
        let conditions =
            json::entries("conditions", &given)?.iter().map(|(name, value)| Condition::read(name, value));
        let conditions: Vec<_> = conditions.collect::<Result<_>>()?;
        if !conditions.is_empty() && conditions.iter().all(|condition| condition.is_required) {
            return Err(Error::argument("[conditions] needs one that begins with max_"));
        }
        Ok(Self { conditions, body, ..Self::default() })
    }

    /// Names the new index. Otherwise the old one's name must end in `-` and a number, which is counted on.
    pub fn new_index(self, name: impl Into<String>) -> Self {
        Self { new_index: Some(name.into()), ..self }
    }

    /// Checks everything, and changes nothing.
    pub fn dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }
}

impl Condition {
    fn read(name: &str, value: &Value) -> Result<Self> {
        let (bound, measure) = name.split_once('_').unwrap_or_default();
        let known = MEASURES.iter().find(|(known, _)| *known == measure && matches!(bound, "min" | "max"));
        let &(_, measure) = known.ok_or_else(|| json::unknown("condition", name, &[], &[]))?;
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let least = match measure {
            Measure::Age => u64::try_from(parse_duration(&text)?.as_millis()).ok(),
            Measure::Docs | Measure::ShardDocs => text.parse().ok(),
            Measure::Bytes | Measure::ShardBytes => parse_size(&text),
        };
        let least = least.ok_or_else(|| Error::argument(format!("[{name}] cannot be {}", brief(value))))?;
        Ok(Self { label: format!("[{name}: {text}]"), is_required: bound == "min", measure, least })
    }

    fn holds(&self, index: &Snapshot) -> Result<bool> {
        let shards = index.shard_stats();
        // A shard without documents has files too, and that is no cause for a rollover.
        let sizes = shards.iter().filter(|shard| shard.docs > 0).map(|shard| shard.bytes);
        let measured = match self.measure {
            Measure::Age => {
                let unknown =
                    || Error::argument(format!("the index {:?} does not know its age", index.name()));
                let created = index.created().ok_or_else(unknown)?;
                u64::try_from(jiff::Timestamp::now().as_millisecond().saturating_sub(created)).unwrap_or(0)
            }
            Measure::Docs => index.docs(),
            Measure::Bytes => sizes.sum(),
            Measure::ShardDocs => shards.iter().map(|shard| shard.docs).max().unwrap_or(0),
            Measure::ShardBytes => sizes.max().unwrap_or(0),
        };
        Ok(measured >= self.least)
    }
}

/// A size such as `1.5gb`, in bytes.
fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let is_unit = |known: &&str| *known == unit || known.strip_suffix('b') == Some(unit);
    let power = ["b", "kb", "mb", "gb", "tb", "pb"].iter().position(is_unit)?;
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)?;
    Some((number * (1u64 << (10 * power)) as f64) as u64)
}

fn next_name(name: &str) -> Result<String> {
    let next = name.rsplit_once('-').and_then(|(stem, number)| {
        Some(format!("{stem}-{:06}", number.parse::<u64>().ok()?.checked_add(1)?))
    });
    next.ok_or_else(|| {
        Error::argument(format!("the index name {name:?} does not end in - and a number"))
            .with_hint("name the new index")
    })
}

impl Catalog {
    /// Makes a new write index for an alias if the last commit of the present one meets the conditions. The
    /// old index stays in the alias if it was marked as its write index, and otherwise leaves it.
    pub fn rollover(&self, alias: &str, rollover: &Rollover) -> Result<RolloverReport> {
        let _lock = self.lock()?;
        let before = self.tidy_aliases()?;
        let current =
            before.write_index(alias).and_then(|index| Some((index, before.options(alias, index)?)));
        let (old_index, options) = current
            .ok_or_else(|| Error::argument(format!("[{alias}] is not an alias with a write index")))?;
        let new_index = rollover.new_index.clone().map_or_else(|| next_name(old_index), Ok)?;
        check_new_name(&new_index, &before)?;
        check_vacant(&self.dir.child(&new_index)).map_err(|error| error.about(&new_index))?;
        let (definition, mut aliases) =
            self.templates()?.define(&new_index, &rollover.body.clone().into(), None)?;

        let old = Index::open_in(self.dir.child(old_index))?.snapshot()?;
        let (mut conditions, mut is_due, mut is_allowed) = (Vec::new(), rollover.conditions.is_empty(), true);
        for condition in &rollover.conditions {
            let holds = condition.holds(&old)?;
            is_allowed &= holds || !condition.is_required;
            is_due |= holds && !condition.is_required;
            conditions.push((condition.label.clone(), holds));
        }
        let rolled_over = is_due && is_allowed && !rollover.is_dry_run;
        if rolled_over {
            let mut after = before.filtered(|name, index| (name, index) != (alias, old_index));
            if options.is_write_index.is_some() {
                after.add(alias, old_index, options.clone().write_index(false));
            }
            aliases.insert(alias.to_owned(), options.clone());
            self.create_locked(&new_index, &definition, &aliases, &before, after)?;
        }
        Ok(RolloverReport { old_index: old_index.to_owned(), new_index, rolled_over, conditions })
    }
}
