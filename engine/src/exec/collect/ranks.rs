//! One sort key in one segment, as numbers that ascend in the result's order.
//!
//! A keyword's rank is four times its ordinal, plus five. That leaves the two ends for documents without a
//! value, and three ranks in each gap for keywords that this segment lacks: the sort's `missing` value in the
//! middle, and those of other segments on either side of it.

use std::cell::RefCell;
use std::ops::Range;

use super::objects::{Objects, PlannedKey};
use super::order::score_rank;
use crate::codec::bits;
use crate::codec::number::{NumberKind, from_float};
use crate::error::Result;
use crate::exec::{SegmentScript, SegmentSearch};
use crate::mapping::Definition;
use crate::numbering::{DocId, DocRange};
use crate::query::{Cast, Distances, Missing, SortBy, SortMode, SortValue};
use crate::structures::{COLUMN_BLOCK, Column, Dictionary};

pub(in crate::exec) struct Ranker<'a> {
    target: &'a SegmentSearch<'a>,
    source: Source<'a>,
    /// Present if the values are those of nested objects.
    objects: Option<Objects<'a>>,
    /// All ones if the order is descending.
    flip: u64,
    cast: Option<Cast>,
}

enum Source<'a> {
    Score,
    Doc,
    /// Has no ranks: its values must be compared.
    Id,
    /// Has no ranks either. With whether it gives text.
    Script(Box<RefCell<SegmentScript<'a>>>, bool),
    Number {
        column: Option<Column<'a>>,
        kind: NumberKind,
        mode: SortMode,
        missing: u64,
    },
    Distance(Option<Column<'a>>, &'a Distances),
    Keyword {
        field: Option<(Column<'a>, Dictionary<'a>)>,
        mode: SortMode,
        missing: &'a Missing,
        missing_rank: u64,
    },
}

fn ordinal_rank(ord: u64) -> u64 {
    ord.wrapping_mul(4).wrapping_add(5)
}

fn keyword_rank(dictionary: Option<&Dictionary>, text: &str, missing: &Missing) -> Result<u64> {
    let found = dictionary.map_or(Ok(Err(0)), |dictionary| dictionary.search(text.as_bytes()))?;
    let side = if let Missing::Value(missing) = missing { text.cmp(missing) as i64 } else { 0 };
    Ok(found.map_or_else(
        |before| ordinal_rank(before.into()).wrapping_add_signed(side - 2),
        |entry| ordinal_rank(entry.ord.into()),
    ))
}

impl<'a> Ranker<'a> {
    pub fn new(
        target: &'a SegmentSearch<'a>,
        definition: &'a Definition,
        planned: &'a PlannedKey,
    ) -> Result<Self> {
        let (key, (view, objects)) = (planned.key, planned.open(target)?);
        let flip = if key.descending { u64::MAX } else { 0 };
        let stored =
            |field: &Option<u32>| view.zip(field.map(|id| definition.fields()[id as usize].name.as_str()));
        let source = match &key.by {
            SortBy::Score => Source::Score,
            SortBy::Doc => Source::Doc,
            SortBy::Id => Source::Id,
            SortBy::Script { script, is_text } => {
                Source::Script(Box::new(SegmentScript::new(script, definition, target.view).into()), *is_text)
            }
            SortBy::Number { field, kind, mode, missing } => {
                let column =
                    stored(field).map(|(view, name)| view.numbers(name, *kind)).transpose()?.flatten();
                Source::Number { column, kind: *kind, mode: *mode, missing: *missing }
            }
            SortBy::Distance { field, distances } => {
                let column =
                    stored(field).map(|(view, name)| view.numbers(name, NumberKind::Unsigned)).transpose()?;
                Source::Distance(column.flatten(), distances)
            }
            SortBy::Keyword { field, mode, missing } => {
                let column = stored(field).map(|(view, name)| view.ordinals(name)).transpose()?.flatten();
                let field = column.zip(stored(field).and_then(|(view, name)| view.dictionary(name)));
                let missing_rank = match missing {
                    Missing::First => flip,
                    Missing::Last => !flip,
                    Missing::Value(text) => {
                        keyword_rank(field.as_ref().map(|field| &field.1), text, missing)?
                    }
                };
                Source::Keyword { field, mode: *mode, missing, missing_rank }
            }
        };
        Ok(Self { target, source, objects, flip, cast: key.cast })
    }

    #[inline(always)]
    fn cast(&self, key: u64) -> u64 {
        self.cast.map_or(key, |cast| cast.key(key))
    }

    pub fn has_ranks(&self) -> bool {
        !matches!(self.source, Source::Id | Source::Script(..))
    }

    #[inline]
    pub fn rank(&self, doc: DocId, score: f32) -> Result<u64> {
        let rank = match &self.source {
            Source::Score => score_rank(score),
            Source::Doc => self.target.tie(doc)?,
            Source::Id | Source::Script(..) => 0,
            Source::Distance(column, distances) if let Some(objects) = &self.objects => {
                distances.of(column.iter().flat_map(|column| objects.values(column, doc)))
            }
            Source::Distance(column, distances) => {
                distances.of(column.iter().flat_map(|column| column.values(doc)))
            }
            Source::Number { column, kind, mode, missing } => {
                let key = column.as_ref().and_then(|column| self.pick(column, doc, *kind, *mode));
                key.map_or(*missing, |key| self.cast(key))
            }
            Source::Keyword { field, mode, missing_rank, .. } => {
                let ord = field
                    .as_ref()
                    .and_then(|(column, _)| self.pick(column, doc, NumberKind::Unsigned, *mode));
                ord.map_or(*missing_rank, ordinal_rank)
            }
        };
        Ok(rank ^ self.flip)
    }

    /// The rank that a document of this segment would have with this value.
    pub fn rank_of(&self, value: &SortValue) -> Result<u64> {
        let rank = match (value, &self.source) {
            (SortValue::Score(score), _) => score_rank(*score),
            (SortValue::Doc(key) | SortValue::Number(key), _) => *key,
            (SortValue::Text(None), Source::Keyword { missing_rank, .. }) => *missing_rank,
            (SortValue::Text(Some(text)), Source::Keyword { field, missing, .. }) => {
                keyword_rank(field.as_ref().map(|field| &field.1), text, missing)?
            }
            (SortValue::Text(_), _) => 0,
        };
        Ok(rank ^ self.flip)
    }

    pub fn value(&self, doc: DocId, score: f32) -> Result<SortValue> {
        let rank = self.rank(doc, score)? ^ self.flip;
        Ok(match &self.source {
            Source::Score => SortValue::Score(score),
            Source::Doc => SortValue::Doc(rank),
            Source::Script(script, is_text) => {
                let mut script = script.borrow_mut();
                let value = script.run_scored(doc, score)?;
                match is_text {
                    true => SortValue::Text(Some(script.runner.spell(&value)?.to_string())),
                    false => SortValue::Number(from_float(
                        Some(value.number()?).filter(|it| !it.is_nan()).unwrap_or(f64::INFINITY),
                    )),
                }
            }
            Source::Id => SortValue::Text(Some(self.target.view.documents().id(doc)?.to_owned())),
            Source::Number { .. } | Source::Distance(..) => SortValue::Number(rank),
            Source::Keyword { field: Some((_, dictionary)), missing_rank, .. } if rank != *missing_rank => {
                SortValue::Text(Some(dictionary.term((rank.wrapping_sub(5) / 4) as u32)?))
            }
            Source::Keyword { missing: Missing::Value(text), .. } => SortValue::Text(Some(text.clone())),
            Source::Keyword { .. } => SortValue::Text(None),
        })
    }

    /// No document of a column block has a rank outside the two.
    #[inline]
    pub fn bounds(&self, docs: Range<DocId>) -> Result<(u64, u64)> {
        let with_missing = |column: Option<&Column>, bounds: Option<(u64, u64)>, missing: u64| match bounds {
            Some(bounds) if column.is_some_and(Column::is_single) => bounds,
            Some((least, greatest)) => (least.min(missing), greatest.max(missing)),
            None => (missing, missing),
        };
        let (least, greatest) = match &self.source {
            _ if self.objects.is_some() => (0, u64::MAX),
            Source::Doc => (self.target.tie(docs.start)?, self.target.tie(docs.last())?),
            Source::Number { column, mode, missing, .. } if *mode != SortMode::Sum => with_missing(
                column.as_ref(),
                column
                    .as_ref()
                    .and_then(|column| column.bounds(docs))
                    .map(|(a, b)| (self.cast(a), self.cast(b))),
                *missing,
            ),
            Source::Keyword { field, missing_rank, .. } => {
                let column = field.as_ref().map(|field| &field.0);
                let ords = column.and_then(|column| column.bounds(docs));
                with_missing(
                    column,
                    ords.map(|ords| (ordinal_rank(ords.0), ordinal_rank(ords.1))),
                    *missing_rank,
                )
            }
            _ => (0, u64::MAX),
        };
        Ok(if self.flip == 0 { (least, greatest) } else { (!greatest, !least) })
    }

    /// For a sort by nearness: the column, and two keys that a document needs a value between to rank `greatest` or less.
    pub fn needed_values(&self, greatest: u64) -> Option<(Column<'a>, (u64, u64))> {
        match &self.source {
            Source::Distance(column, distances) if self.flip == 0 && self.objects.is_none() => {
                column.zip(distances.points_up_to(greatest))
            }
            _ => None,
        }
    }

    /// The ranks of a whole column block, if it can decode them at once.
    #[inline(always)]
    pub fn decode(&self, block: usize, out: &mut [u64; COLUMN_BLOCK]) -> bool {
        match &self.source {
            _ if self.objects.is_some() || self.cast.is_some() => return false,
            Source::Number { column: Some(column), missing, .. } if column.is_aligned() => {
                self.decode_from(column, block, *missing, |key| key, out);
            }
            Source::Keyword { field: Some((column, _)), missing_rank, .. } if column.is_aligned() => {
                self.decode_from(column, block, *missing_rank, ordinal_rank, out);
            }
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn decode_from(
        &self,
        column: &Column,
        block: usize,
        missing: u64,
        rank: impl Fn(u64) -> u64,
        out: &mut [u64; COLUMN_BLOCK],
    ) {
        column.decode(block, out);
        out.iter_mut().for_each(|key| *key = rank(*key) ^ self.flip);
        for start in (0..COLUMN_BLOCK as u32).step_by(64) {
            let gaps = !column.present_word(DocId((block * COLUMN_BLOCK) as u32 + start));
            bits::ones(gaps, start).for_each(|place| out[place as usize] = missing ^ self.flip);
        }
    }

    #[inline(always)]
    fn pick(&self, column: &Column, doc: DocId, kind: NumberKind, mode: SortMode) -> Option<u64> {
        if let Some(objects) = &self.objects {
            let values = objects.values(column, doc);
            return (!values.is_empty()).then(|| mode.pick(kind, &values));
        }
        let mut values = column.values(doc);
        match mode {
            SortMode::Max => values.next_back(),
            _ if mode == SortMode::Min || values.len() <= 1 => values.next(),
            _ => Some(mode.pick(kind, &values.collect::<smallvec::SmallVec<[u64; 8]>>())),
        }
    }
}
