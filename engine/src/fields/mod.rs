//! How a field's values are stored. Each kind of storage has a folder, with its layout, reader and check, and its
//! builder and merger.
//!
//! | Kind | Holds | Serves the types |
//! |---|---|---|
//! | [`text`] | Postings with positions, and each document's length | `text`, `match_only_text`, `search_as_you_type` |
//! | [`terms`] | Postings, and a column of the terms' ordinals | `keyword`, `ip`, ranges and the other types |
//! | [`numbers`] | A column of keys that sort as the numbers do | Numbers, `boolean`, `date`, `date_nanos` |
//!
//! This file is the only place that chooses among them, once for each field or value and never for each posting.
//! Its matches have no catch-all arm, so the compiler lists what a new kind must provide.

mod doc_map;
mod inverted;
mod level;
pub(crate) mod numbers;
pub(crate) mod terms;
pub(crate) mod text;

pub(crate) use self::doc_map::{DocMap, DocMapWriter};
pub(crate) use self::level::{LevelData, LevelWriter, NestedData, NewObjects};
use self::numbers::{NumbersBuilder, NumbersData};
use self::terms::{TermsBuilder, TermsData};
use self::text::{TextBuilder, TextData};
use crate::analysis::Tokens;
use crate::bm25::FieldTotals;
use crate::error::{Error, Result};
use crate::mapping::{FieldValue, Storage};
use crate::numbering::DocId;
use crate::storage::{CheckedFile, FileWriter};
use crate::structures::Dictionary;

/// Where one field of one segment is in its file.
#[derive(Debug)]
pub(crate) enum FieldData {
    Text(TextData),
    Terms(TermsData),
    Numbers(NumbersData),
}

/// A segment file that is being read, and its number of documents.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub file: &'a CheckedFile,
    pub docs: u32,
}

/// A segment file that is being written, whose documents are all in it.
pub(crate) struct Output<'a> {
    pub file: &'a mut FileWriter,
    pub docs: u32,
}

/// A field in each of several outputs; `None` where no document has it.
pub(crate) type Written = Vec<Option<FieldData>>;

impl FieldData {
    /// Whether its sizes agree with the segment's, which bounds the work that a forged one can ask for.
    pub fn fits(&self, input: Input) -> bool {
        match self {
            Self::Text(text) => text.fits(input),
            Self::Terms(terms) => terms.fits(input),
            Self::Numbers(numbers) => numbers.fits(input),
        }
    }

    pub fn dictionary<'a>(&'a self, input: Input<'a>) -> Option<Dictionary<'a>> {
        match self {
            Self::Text(text) => Some(text.dictionary(input)),
            Self::Terms(terms) => Some(terms.dictionary(input)),
            Self::Numbers(_) => None,
        }
    }

    pub fn bytes(&self, input: Input) -> Result<u64> {
        Ok(match self {
            Self::Text(text) => text.terms.bytes(input.file)?.saturating_add(text.lengths.bytes()),
            Self::Terms(terms) => {
                let grams = terms.grams.as_ref().map_or(Ok(0), |grams| grams.bytes(input.file))?;
                terms.terms.bytes(input.file)?.saturating_add(grams).saturating_add(terms.column.bytes())
            }
            Self::Numbers(numbers) => numbers.column.bytes(),
        })
    }

    /// What all its documents, deleted or not, add to the statistics of scoring.
    pub fn totals(&self) -> FieldTotals {
        match self {
            Self::Text(text) => text.totals,
            Self::Terms(terms) => terms.totals,
            Self::Numbers(_) => FieldTotals::default(),
        }
    }

    /// What these documents add to them.
    pub fn totals_of(&self, input: Input, docs: &[DocId]) -> Result<FieldTotals> {
        match self {
            Self::Text(text) => text.totals_of(input, docs),
            Self::Terms(terms) => terms.totals_of(input, docs),
            Self::Numbers(_) => Ok(FieldTotals::default()),
        }
    }

    /// Visits the documents that have a value, in order.
    pub fn for_each_present(&self, input: Input, visit: impl FnMut(DocId)) -> Result<()> {
        match self {
            Self::Text(text) => text.for_each_present(input, visit),
            Self::Terms(terms) => {
                terms.ordinals(input).map(|column| column.for_each_present(input.docs, visit))
            }
            Self::Numbers(numbers) => {
                numbers.stored(input).map(|column| column.for_each_present(input.docs, visit))
            }
        }
    }

    /// Reads all of it, and checks that its structures agree with each other.
    pub fn check(&self, input: Input) -> Result<()> {
        match self {
            Self::Text(text) => text.check(input),
            Self::Terms(terms) => terms.check(input),
            Self::Numbers(numbers) => numbers.check(input),
        }
    }
}

/// One field of the documents that one thread has taken, for all the segments that it is making.
pub(crate) enum FieldBuilder {
    Text(TextBuilder),
    Terms(TermsBuilder),
    Numbers(NumbersBuilder),
}

/// A document in one of the segments that are being made.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct NewDoc {
    pub output: usize,
    pub doc: DocId,
}

/// What the builders of one thread share.
#[derive(Default)]
pub(crate) struct Workspace {
    tokens: Tokens,
    /// The heap that all their logs and columns hold. It is kept as they grow, since there may be a million logs.
    log_bytes: usize,
    /// A flush sorts one log at a time, so it needs room for this many tokens.
    longest_log: usize,
}

impl Workspace {
    /// What the logs hold now, and will need to be written.
    pub fn heap_bytes(&self) -> usize {
        self.log_bytes + self.longest_log * inverted::SORTING_BYTES_PER_TOKEN
    }
}

impl FieldBuilder {
    pub fn new(storage: Storage) -> Self {
        match storage {
            Storage::Text(options) => Self::Text(TextBuilder::new(options.clone())),
            Storage::Terms { with_grams } => Self::Terms(TermsBuilder::new(with_grams)),
            Storage::Numbers(kind) => Self::Numbers(NumbersBuilder::new(kind)),
        }
    }

    /// Follows a change of the mapping. The only one that a field allows is from integers to `double`.
    pub fn follow(&mut self, storage: Storage, workspace: &mut Workspace) -> Result<()> {
        if let (Self::Numbers(numbers), Storage::Numbers(kind)) = (self, storage) {
            numbers.convert_to(kind, workspace)?;
        }
        Ok(())
    }

    /// Beyond what the [`Workspace`] counts.
    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.heap_bytes(),
            Self::Terms(terms) => terms.heap_bytes(),
            Self::Numbers(numbers) => numbers.heap_bytes(),
        }
    }

    /// Adds a value of the last document or a later one. A string is a range of `strings`.
    #[inline(always)]
    pub fn push(
        &mut self,
        at: NewDoc,
        value: FieldValue,
        strings: &str,
        workspace: &mut Workspace,
    ) -> Result<()> {
        match (self, value) {
            (Self::Text(text), FieldValue::Text { from, to }) => {
                text.push(at, &strings[from as usize..to as usize], workspace);
            }
            (Self::Terms(terms), FieldValue::Text { from, to }) => {
                terms.push(at, strings.as_bytes(), from as usize..to as usize, workspace);
            }
            (Self::Numbers(numbers), FieldValue::Number(key)) => numbers.push(at, key, workspace),
            (Self::Text(_) | Self::Terms(_), FieldValue::Number(_))
            | (Self::Numbers(_), FieldValue::Text { .. })
            | (_, FieldValue::Object(_)) => {
                return Err(Error::mapping("a field changed its type while documents were being indexed"));
            }
        }
        Ok(())
    }

    pub fn finish(self, outputs: &mut [Output]) -> Result<Written> {
        Ok(match self {
            Self::Text(text) => wrapped(text.finish(outputs)?, FieldData::Text),
            Self::Terms(terms) => wrapped(terms.finish(outputs)?, FieldData::Terms),
            Self::Numbers(numbers) => wrapped(numbers.finish(outputs)?, FieldData::Numbers),
        })
    }
}

/// One input of a merge, with the field if any of its documents has it.
pub(crate) type Merged<'a, Data> = (Input<'a>, Option<&'a Data>);

/// Writes one field of the documents that `map` places, without analysing text again.
pub(crate) fn merge(
    name: &str,
    storage: Storage,
    inputs: &[Merged<FieldData>],
    map: &DocMap,
    outputs: &mut [Output],
) -> Result<Written> {
    Ok(match storage {
        Storage::Text(options) => {
            let inputs = of_kind(name, inputs, FieldData::as_text)?;
            wrapped(text::merge(&inputs, options.similarity.b, map, outputs)?, FieldData::Text)
        }
        Storage::Terms { with_grams } => {
            let inputs = of_kind(name, inputs, FieldData::as_terms)?;
            wrapped(terms::merge(&inputs, with_grams, map, outputs)?, FieldData::Terms)
        }
        Storage::Numbers(kind) => {
            let inputs = of_kind(name, inputs, FieldData::as_numbers)?;
            wrapped(numbers::merge(&inputs, kind, map, outputs)?, FieldData::Numbers)
        }
    })
}

impl FieldData {
    pub fn as_text(&self) -> Option<&TextData> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_terms(&self) -> Option<&TermsData> {
        if let Self::Terms(terms) = self { Some(terms) } else { None }
    }

    pub fn as_numbers(&self) -> Option<&NumbersData> {
        if let Self::Numbers(numbers) = self { Some(numbers) } else { None }
    }
}

/// A field of another kind than its mapping's would otherwise vanish in the merge.
fn of_kind<'a, Data>(
    name: &str,
    inputs: &[Merged<'a, FieldData>],
    narrow: fn(&FieldData) -> Option<&Data>,
) -> Result<Vec<Merged<'a, Data>>> {
    let narrowed = |&(input, field): &Merged<'a, FieldData>| {
        let mismatch = || input.file.corrupt(format_args!("the field {name:?} is not of its mapping's type"));
        Ok((input, field.map(|field| narrow(field).ok_or_else(mismatch)).transpose()?))
    };
    inputs.iter().map(narrowed).collect()
}

fn wrapped<Data>(each: Vec<Option<Data>>, wrap: fn(Data) -> FieldData) -> Written {
    each.into_iter().map(|data| data.map(wrap)).collect()
}
