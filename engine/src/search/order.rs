//! A search's order, and the place in it from which the page continues.

use serde_json::Value;
use xxhash_rust::xxh3::Xxh3Default;

use super::cursor;
use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::exec::{Candidate, Position, SegmentSearch};
use crate::query::{SearchRequest, SortBy, SortKey, SortValue};
use crate::snapshot::Snapshot;

pub(super) struct Order {
    /// For each index. Nothing at all for the default order, by score.
    keys: Vec<Vec<SortKey>>,
    /// The same for the same indexes and sort, in any layout.
    fingerprint: u64,
    pub after: Option<Position>,
}

impl Order {
    pub fn new(snapshots: &[Snapshot], request: &SearchRequest, clock: Clock) -> Result<Self> {
        let (mut keys, mut hasher) = (Vec::new(), Xxh3Default::new());
        for snapshot in snapshots {
            let own = request.sort_keys(snapshot.definition(), clock)?;
            hasher.update(snapshot.uuid().as_bytes());
            own.iter().for_each(|key| hasher.update(key.describe().as_bytes()));
            keys.extend(Some(own).filter(|own| !own.is_empty()));
        }
        widen_mixed_numbers(&mut keys);
        check_agreement(&keys)?;
        let mut this = Self { keys, fingerprint: hasher.digest(), after: None };
        let asked = this.keys(0).len();
        this.after = request
            .cursor
            .as_deref()
            .map(|text| cursor::decode(text, this.fingerprint, this.keys(0)))
            .transpose()?;
        if snapshots.iter().any(|snapshot| snapshot.point_in_time().is_some()) {
            this.add_write_order();
        }
        if let Some(values) = &request.search_after {
            this.after = Some(this.read_position(values, asked)?);
        }
        Ok(this)
    }

    /// Under a point in time, hits carry their tie-breaker, so that `search_after` skips no tie.
    fn add_write_order(&mut self) {
        if self.keys(0).last().is_some_and(|key| !matches!(key.by, SortBy::Doc)) {
            self.keys.iter_mut().for_each(|keys| keys.push(SortKey::write_order()));
            self.after.iter_mut().for_each(|after| after.values.push(SortValue::Doc(after.tie)));
        }
    }

    fn read_position(&self, values: &[Value], asked: usize) -> Result<Position> {
        let keys = self.keys(0);
        if keys.is_empty() {
            return Err(Error::argument("\"search_after\" needs a \"sort\""));
        }
        if !(asked..=keys.len()).contains(&values.len()) {
            return Err(Error::argument(format!(
                "\"search_after\" has {} values, and the sort has {}",
                values.len(),
                keys.len()
            )));
        }
        let mut values =
            keys.iter().zip(values).map(|(key, value)| key.read_value(value)).collect::<Result<Vec<_>>>()?;
        values.resize(keys.len(), SortValue::Doc(u64::MAX));
        Ok(Position { values, tie: u64::MAX })
    }

    pub fn keys(&self, index: usize) -> &[SortKey] {
        self.keys.get(index).map_or(&[], Vec::as_slice)
    }

    pub fn is_by_score(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn needs_scores(&self, request: &SearchRequest) -> bool {
        let has_score_key = self.keys(0).iter().any(SortKey::needs_scores);
        request.size > 0
            && (self.is_by_score() || has_score_key || request.track_scores || request.hits.explain)
    }

    /// What continues after `hit`.
    pub fn cursor(&self, hit: &Candidate, targets: &[SegmentSearch]) -> Result<String> {
        let score = [SortValue::Score(hit.score.unwrap_or(0.0))];
        let values = if self.is_by_score() { &score[..] } else { &hit.values };
        Ok(cursor::encode(self.fingerprint, values, targets[hit.target].tie(hit.doc)?))
    }
}

/// A field of integers in one index and of decimals in another sorts as doubles in all.
fn widen_mixed_numbers(keys: &mut [Vec<SortKey>]) {
    for place in 0..keys.first().map_or(0, Vec::len) {
        let any = |test: fn(&SortKey) -> bool| keys.iter().filter_map(|own| own.get(place)).any(test);
        if any(SortKey::is_integer) && any(SortKey::is_decimal) {
            keys.iter_mut().filter_map(|own| own.get_mut(place)).for_each(SortKey::widen);
        }
    }
}

fn check_agreement(keys: &[Vec<SortKey>]) -> Result<()> {
    let mut pairs = keys.iter().flat_map(|own| own.iter().zip(&keys[0]));
    match pairs.find(|(a, b)| !a.agrees_with(b)) {
        None => Ok(()),
        Some((key, _)) => Err(Error::argument(format!(
            "cannot sort by {}: the indexes give it different types",
            key.describe()
        ))),
    }
}
