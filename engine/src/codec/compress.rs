//! Compression of stored blocks.
//!
//! A block must be decoded to fetch one document from it, and small ones compress badly by themselves. A dictionary
//! of what all the blocks have in common lets them be both small and tight, at the price of slower writing.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use lzzzz::lz4;
use zstd::zstd_safe::{CCtx, CDict, DCtx, DDict, compress_bound};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Codec {
    #[default]
    Lz4,
    Zstd,
}

const ZSTD_LEVEL: i32 = 3;
/// Where a dictionary has its id, by RFC 8878.
const DICTIONARY_ID: Range<usize> = 4..8;
/// With a dictionary, and where fetching matters as much as size.
pub(crate) const SMALL_BLOCK_BYTES: usize = 512;
/// Such a block finds its matches in the dictionary, which lower levels do not search well.
const SMALL_BLOCK_LEVEL: i32 = 6;

thread_local! {
    // A context is far larger than a block, so each thread has one for all its segments.
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// How a segment's blocks are written.
#[derive(Clone)]
pub(crate) struct Compressor {
    pub codec: Codec,
    /// A block ends with the document that takes it past this size.
    pub block_bytes: usize,
    dictionary: Option<Arc<(Vec<u8>, Option<CDict<'static>>)>>,
}

impl Compressor {
    pub fn new(codec: Codec) -> Self {
        let block_bytes = match codec {
            Codec::Lz4 => 28 << 10,
            Codec::Zstd => 64 << 10,
        };
        Self { codec, block_bytes, dictionary: None }
    }

    /// One with a dictionary of at most `bytes`, drawn from samples of the text. Zstd's own blocks stay large.
    pub fn trained(&self, samples: &[Vec<u8>], bytes: usize) -> Self {
        // Samples that are too few or too alike give no dictionary, and need none.
        let mut content = zstd::dict::from_samples(samples, bytes).unwrap_or_default();
        // A dictionary's id would be repeated in every block, unless it is zero.
        content.get_mut(DICTIONARY_ID).unwrap_or_default().fill(0);
        let level = if self.codec == Codec::Zstd { ZSTD_LEVEL } else { SMALL_BLOCK_LEVEL };
        let prepared = (!content.is_empty()).then(|| CDict::try_create(&content, level)).flatten();
        let keeps_blocks = self.codec == Codec::Zstd || prepared.is_none();
        Self {
            codec: Codec::Zstd,
            block_bytes: if keeps_blocks { self.block_bytes } else { SMALL_BLOCK_BYTES },
            dictionary: Some(Arc::new((if prepared.is_some() { content } else { Vec::new() }, prepared))),
        }
    }

    /// What a reader needs. Empty if training found nothing.
    pub fn dictionary(&self) -> Option<&[u8]> {
        self.dictionary.as_ref().map(|dictionary| &dictionary.0[..])
    }

    /// Returns the compressed bytes, which are in `scratch`.
    pub fn compress<'a>(&self, raw: &[u8], scratch: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        let room = lz4::max_compressed_size(raw.len()).max(compress_bound(raw.len()));
        if scratch.len() < room {
            scratch.resize(room, 0);
        }
        let len = match (self.codec, self.dictionary.as_ref().and_then(|dictionary| dictionary.1.as_ref())) {
            (Codec::Lz4, _) => lz4::compress(raw, scratch, lz4::ACC_LEVEL_DEFAULT).ok(),
            (Codec::Zstd, dictionary) => COMPRESSOR.with_borrow_mut(|zstd| match dictionary {
                Some(dictionary) => zstd.compress_using_cdict(&mut scratch[..], raw, dictionary).ok(),
                None => zstd.compress(&mut scratch[..], raw, ZSTD_LEVEL).ok(),
            }),
        };
        scratch.get(..len?)
    }
}

/// A dictionary that is ready for decoding.
pub(crate) struct Primer(DDict<'static>);

impl Primer {
    pub fn new(dictionary: &[u8]) -> Option<Self> {
        DDict::try_create(dictionary).map(Self)
    }

    /// Has this thread's next block ask for its matches ahead of their use, which is quicker unless the dictionary is in
    /// the cache. Zstd has no option for that, but does it for any dictionary other than that of the frame before.
    pub fn expect_cold() {
        /// By RFC 8878: the magic number, a content of no bytes, and one last raw block.
        const EMPTY_FRAME: [u8; 9] = [0x28, 0xb5, 0x2f, 0xfd, 0x20, 0, 1, 0, 0];
        // It is only advice, and the block decodes alike without it.
        let _ = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&mut [0u8; 0][..], &EMPTY_FRAME));
    }
}

impl Codec {
    /// Whether it can stop part of the way through a block, which halves the cost of fetching one document.
    pub fn can_stop_early(self) -> bool {
        self == Self::Lz4
    }

    /// Returns whether `compressed` filled `raw`. That is the whole block, unless it [`Self::can_stop_early`].
    pub fn decompress(self, compressed: &[u8], primer: Option<&Primer>, raw: &mut [u8]) -> bool {
        let wanted = raw.len();
        let len = match self {
            // The library takes lengths as C's `int`.
            Self::Lz4 if i32::try_from(compressed.len().max(wanted)).is_err() => None,
            Self::Lz4 => lz4::decompress_partial(compressed, raw, wanted).ok(),
            Self::Zstd => DECOMPRESSOR.with_borrow_mut(|zstd| match primer {
                Some(Primer(dictionary)) => zstd.decompress_using_ddict(raw, compressed, dictionary).ok(),
                None => zstd.decompress(raw, compressed).ok(),
            }),
        };
        len == Some(wanted)
    }
}
