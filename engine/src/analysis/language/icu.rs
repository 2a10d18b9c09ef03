//! Unicode's normal forms and foldings, as Elasticsearch's ICU plugin has them.

use std::convert::Infallible;
use std::iter::once;
use std::ops::Range;
use std::sync::LazyLock;

use caseless::Caseless;
use foldhash::HashMap;
use icu_properties::CodePointSetData;
use icu_properties::props::{DefaultIgnorableCodePoint, Diacritic};
use unicode_normalization::char::{canonical_combining_class, decompose_compatible};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::char_set::CharSet;
use super::spelling::ascii_digit;
use crate::error::Result;
use crate::json::{Object, unknown};

static FOLDINGS: LazyLock<HashMap<char, String>> = LazyLock::new(|| {
    let character = |hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?);
    let read = |entry: &'static str| {
        let (from, to) = entry.split_once('>')?;
        let (first, last) = from.split_once('-').unwrap_or((from, from));
        let folded: String = to.split(',').filter_map(character).collect();
        Some((character(first)?..=character(last)?).map(move |c| (c, folded.clone())))
    };
    let lines = include_str!("data/foldings.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_ascii_whitespace).filter_map(read).flatten().collect()
});

/// What counts as the same text. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Equivalence {
    Canonical,
    Compatible,
    Caseless,
    Folded,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Normalizer {
    equivalence: Equivalence,
    composes: bool,
    /// Other characters are left as they are.
    only: Option<CharSet>,
}

impl Normalizer {
    /// The ligature U+FDFA, of 3 bytes, stands for a phrase of 33.
    pub const GROWTH: usize = 11;

    /// Reads the parameters of `icu_normalizer`, as a token filter or a character filter.
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        let equivalence = match options.string("name")?.unwrap_or("nfkc_cf") {
            "nfc" => Equivalence::Canonical,
            "nfkc" => Equivalence::Compatible,
            "nfkc_cf" => Equivalence::Caseless,
            other => return Err(unknown("normal form", other, &["nfc", "nfkc", "nfkc_cf"], &[])),
        };
        let composes = match options.string("mode")?.unwrap_or("compose") {
            "compose" => true,
            "decompose" => false,
            other => return Err(unknown("mode", other, &["compose", "decompose"], &[])),
        };
        Ok(Self { equivalence, composes, only: read_set(options)? })
    }

    /// The token filter has no `mode`: Elasticsearch takes one, and composes all the same.
    pub(super) fn read_token_filter(options: &mut Object<'_>) -> Result<Self> {
        Ok(Self { composes: true, ..Self::read(options)? })
    }

    pub(super) fn read_folding(options: &mut Object<'_>) -> Result<Self> {
        Ok(Self { equivalence: Equivalence::Folded, composes: true, only: read_set(options)? })
    }

    /// Appends the normal form of `text` to `out`.
    pub(super) fn normalize(&self, text: &str, out: &mut String) {
        let mut copied = 0;
        let Ok(()) = self.for_each_change::<Infallible>(text, |range, normal| {
            out.push_str(&text[copied..range.start]);
            out.push_str(normal);
            copied = range.end;
            Ok(())
        });
        out.push_str(&text[copied..]);
    }

    /// Gives `changed` each of the shortest pieces of `text` that are not normal, and its normal form.
    pub fn for_each_change<E>(
        &self,
        text: &str,
        mut changed: impl FnMut(Range<usize>, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut decomposed, mut normal) = (String::new(), String::new());
        let mut chars = text.char_indices().peekable();
        while let Some((start, first)) = chars.next() {
            let stands_alone = chars.peek().is_none_or(|(_, next)| next.is_ascii());
            if stands_alone && matches!(first, 'a'..='z' | '0'..='9' | ' ') || !self.covers(first) {
                continue;
            }
            decomposed.clear();
            self.decompose(first, &mut decomposed);
            while chars.next_if(|&(_, next)| self.extend_piece(next, &mut decomposed)).is_some() {}
            normal.clear();
            if self.composes {
                normal.extend(decomposed.nfc());
            } else {
                normal.extend(decomposed.nfd());
            }
            let piece = start..chars.peek().map_or(text.len(), |&(at, _)| at);
            if text[piece.clone()] != normal {
                changed(piece, &normal)?;
            }
        }
        Ok(())
    }

    fn covers(&self, c: char) -> bool {
        self.only.as_ref().is_none_or(|set| set.contains(c))
    }

    /// Adds `c` to a decomposed piece if it may combine with it, change places within it, or vanish.
    fn extend_piece(&self, c: char, piece: &mut String) -> bool {
        let length = piece.len();
        self.decompose(c, piece);
        let combines = |c| canonical_combining_class(c) != 0 || is_nfc_quick(once(c)) == IsNormalized::Maybe;
        let belongs = self.covers(c) && piece[length..].nfd().next().is_none_or(combines);
        if !belongs {
            piece.truncate(length);
        }
        belongs
    }

    fn decompose(&self, c: char, out: &mut String) {
        match self.equivalence {
            Equivalence::Canonical => out.push(c),
            Equivalence::Compatible => decompose_compatible(c, |part| out.push(part)),
            Equivalence::Caseless => fold_case(c, &mut |part| out.push(part)),
            Equivalence::Folded => match FOLDINGS.get(&c) {
                Some(folded) => out.push_str(folded),
                None => fold_case(c, &mut |part| fold(part, out)),
            },
        }
    }
}

fn read_set(options: &mut Object<'_>) -> Result<Option<CharSet>> {
    let pattern = options.string("unicode_set_filter")?.or(options.string("unicodeSetFilter")?);
    pattern.map(CharSet::parse).transpose()
}

/// Unicode's NFKC_Casefold of one character, decomposed.
fn fold_case(c: char, emit: &mut dyn FnMut(char)) {
    if c.is_ascii() {
        return emit(c.to_ascii_lowercase());
    }
    decompose_compatible(c, |part| {
        if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(part) {
            return;
        }
        for folded in once(part).default_case_fold() {
            if folded == part { emit(part) } else { fold_case(folded, emit) }
        }
    });
}

fn fold(c: char, out: &mut String) {
    match FOLDINGS.get(&c) {
        Some(folded) => out.push_str(folded),
        None if CodePointSetData::new::<Diacritic>().contains(c) => {}
        None => out.push(ascii_digit(c)),
    }
}
