//! An analyzer: character filters, a tokenizer, and the filters that follow it.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use super::chars::{CharFilter, Edited};
use super::filter::Filter;
use super::filters::select::Selection;
use super::filters::shingle::Shingles;
use super::tokenizer::{DEFAULT_MAX_LENGTH, Tokenizer};
use super::tokens::{Failure, TokenType, Tokens, room_for};
use super::words;
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Analyzer {
    pub(super) char_filters: Vec<CharFilter>,
    pub(super) tokenizer: Tokenizer,
    pub(super) filters: Vec<Filter>,
    pub(super) position_gap: Option<u32>,
    /// It is a normalizer with parts that [`Self::normalize`] would otherwise pass over.
    pub(super) normalizes_in_full: bool,
}

impl Analyzer {
    pub(super) fn new(tokenizer: Tokenizer, filters: Vec<Filter>) -> Self {
        Self { char_filters: Vec::new(), tokenizer, filters, position_gap: None, normalizes_in_full: false }
    }

    /// Makes one token of the whole text, as a keyword field does.
    pub fn verbatim() -> Arc<Self> {
        Arc::new(Self::new(Tokenizer::Keyword, Vec::new()))
    }

    /// Cuts a text at whitespace, and changes nothing.
    pub fn whitespace() -> &'static Self {
        static WHITESPACE: LazyLock<Analyzer> = LazyLock::new(|| {
            Analyzer::new(Tokenizer::Whitespace { max_length: DEFAULT_MAX_LENGTH }, Vec::new())
        });
        &WHITESPACE
    }

    /// This analyzer, with each run of `size` tokens joined into one.
    pub fn with_shingles(&self, size: usize) -> Self {
        let mut analyzer = self.clone();
        analyzer.filters.push(Filter::Shingle(Shingles::of_size(size)));
        analyzer
    }

    /// Replaces `out` by the tokens of `text`. [`Tokens::check`] tells whether that was past a limit.
    pub fn analyze(&self, text: &str, out: &mut Tokens) {
        // Once offsets lead back to the unfiltered text, a token's type can no longer be read from there.
        let chooses_by_type = |filter: &Filter| {
            matches!(
                filter,
                Filter::Select(Selection::Types { .. }) | Filter::Predicate(_) | Filter::Condition(_)
            )
        };
        let needs_types = |filter: &Filter| {
            filter.with_inner().any(chooses_by_type)
                || (matches!(filter, Filter::CjkBigram(_)) && !self.char_filters.is_empty())
        };
        self.analyze_as(text, self.filters.iter().any(needs_types), out);
    }

    /// [`Self::analyze`], which also finds the type of every token.
    pub fn analyze_with_types(&self, text: &str, out: &mut Tokens) {
        self.analyze_as(text, true, out);
    }

    fn analyze_as(&self, text: &str, with_types: bool, out: &mut Tokens) {
        out.room = room_for(text);
        out.failure = self.tokenize(text, with_types, out).and_then(|()| self.filter(text, out)).err();
        if out.failure.is_some() {
            out.spans.clear();
        }
        out.pad();
    }

    fn filter(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        for filter in &self.filters {
            filter.apply(text, tokens)?;
            if tokens.buffer.len() > tokens.room && self.can_give_up() {
                return Err(Failure::TooLarge);
            }
        }
        Ok(())
    }

    /// Cuts the text as the character filters leave it, into tokens with offsets in `text` itself.
    fn tokenize(&self, text: &str, with_types: bool, out: &mut Tokens) -> Result<(), Failure> {
        let mut stages: Vec<Edited> = Vec::new();
        for filter in &self.char_filters {
            // Of the earlier stages, only the offsets are still needed.
            let input =
                stages.last_mut().map_or(Cow::Borrowed(text), |last| std::mem::take(&mut last.text).into());
            stages.push(filter.apply(&input, out.room)?);
        }
        let filtered = stages.last().map_or(text, |last| &last.text);
        out.begin(filtered);
        self.tokenizer.tokenize(filtered, out)?;
        out.positions_used = out.positions_reached();
        if with_types && self.tokenizer.follows_word_rules() {
            for span in out.spans.iter_mut().filter(|span| span.kind == TokenType::Plain) {
                span.kind = TokenType::Word(words::kind(&filtered[span.source()]));
            }
        }
        for stage in stages.iter().rev() {
            for span in &mut out.spans {
                span.start = stage.original_offset(span.start);
                span.end = stage.original_offset(span.end).max(span.start);
            }
        }
        Ok(())
    }

    /// Refuses a text whose analysis would be given up. Indexing asks first, while it can still reject the document.
    pub fn check(&self, text: &str) -> Result<()> {
        /// So few bytes or tokens fit any text's room, and the length of any token.
        const SURELY_FITS: usize = u16::MAX as usize;
        if !self.can_give_up() {
            return Ok(());
        }
        let growths =
            self.char_filters.iter().map(CharFilter::growth).chain(self.filters.iter().map(Filter::growth));
        let size = growths.chain([self.tokenizer.growth(text)]).fold(text.len() + 1, usize::saturating_mul);
        if size <= SURELY_FITS {
            return Ok(());
        }
        let mut tokens = Tokens::default();
        self.analyze(text, &mut tokens);
        tokens.check()
    }

    fn can_give_up(&self) -> bool {
        !self.char_filters.is_empty()
            || matches!(self.tokenizer, Tokenizer::Pattern { .. } | Tokenizer::Path(_))
            || self.filters.iter().any(Filter::can_give_up)
    }

    /// Applies only the filters that work character by character, to the text as a whole.
    pub fn normalize(&self, text: &str) -> Result<String> {
        if self.normalizes_in_full {
            let mut tokens = Tokens::default();
            self.analyze(text, &mut tokens);
            tokens.check()?;
            return Ok(tokens.spans().iter().take(1).map(|span| tokens.term(span)).collect());
        }
        let mut normalized = text.to_owned();
        for filter in self.char_filters.iter().filter(|filter| filter.normalizes()) {
            normalized = filter.apply(&normalized, room_for(text)).map_err(Failure::into_error)?.text;
        }
        Ok(self.filters.iter().fold(normalized, |text, filter| filter.normalize(&text).unwrap_or(text)))
    }

    /// Whether each term is a stretch of the text, but for its letter case.
    pub fn only_lowers_case(&self) -> bool {
        let keeps_text = |filter: &Filter| *filter == Filter::Lowercase;
        self.char_filters.is_empty()
            && matches!(self.tokenizer, Tokenizer::Code | Tokenizer::Standard { .. })
            && self.filters.iter().all(keeps_text)
    }

    /// Whether a query follows the paths through these tokens, and does not just take them by position.
    pub fn makes_graph(&self, tokens: &Tokens) -> bool {
        // These would give a path for each way to cut the text.
        let mixes_sizes = |filter: &Filter| match filter {
            Filter::Shingle(shingles) => shingles.mixes_sizes(),
            Filter::CjkBigram(pairing) => pairing.keeps_singles,
            _ => false,
        };
        tokens.spans().iter().any(|span| span.length > 1)
            && !self.filters.iter().flat_map(Filter::with_inner).any(mixes_sizes)
    }

    /// The analysis for the rules of a synonym filter that follows. Filters that stack tokens have no part in it.
    pub(super) fn for_synonym_rules(&self) -> Result<Self> {
        let mut filters = Vec::new();
        for filter in &self.filters {
            match filter {
                Filter::Synonyms(_) | Filter::Multiplexer(_) | Filter::Stack(_) => {}
                Filter::AsciiFolding { .. } => filters.push(Filter::AsciiFolding { keep_original: false }),
                Filter::WordDelimiter(_)
                | Filter::Shingle(_)
                | Filter::CommonGrams(_)
                | Filter::Fingerprint(_)
                | Filter::MinHash(_)
                | Filter::Ngram { .. } => {
                    return Err(Error::argument(
                        "synonyms cannot follow a filter that splits or joins words",
                    )
                    .with_hint(
                        "put them before word delimiters, shingles, n-grams, common grams and fingerprints",
                    ));
                }
                _ => filters.push(filter.clone()),
            }
        }
        Ok(Self { char_filters: self.char_filters.clone(), ..Self::new(self.tokenizer.clone(), filters) })
    }

    /// The positions left between the values of an array, where the analyzer is custom and so has a say.
    pub fn position_gap(&self) -> Option<u32> {
        self.position_gap
    }

    /// Refuses shingles with more sizes than `index.max_shingle_diff` allows.
    pub fn check_shingle_diff(&self, limit: usize) -> Result<()> {
        self.filters.iter().try_for_each(|filter| match filter {
            Filter::Shingle(shingles) => shingles.check_diff(limit),
            _ => Ok(()),
        })
    }

    /// Refuses n-grams with more lengths than `index.max_ngram_diff` allows.
    pub fn check_ngram_diff(&self, limit: usize) -> Result<()> {
        if let Tokenizer::Ngram(grams, _) = &self.tokenizer {
            grams.check_diff(limit)?;
        }
        self.filters.iter().flat_map(Filter::with_inner).try_for_each(|filter| match filter {
            Filter::Ngram { grams, .. } => grams.check_diff(limit),
            _ => Ok(()),
        })
    }
}
