//! Compression of stored blocks.

use std::cell::RefCell;

use lzzzz::lz4;
use zstd::zstd_safe::{CCtx, DCtx, compress_bound};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Codec {
    #[default]
    Lz4,
    Zstd,
}

const ZSTD_LEVEL: i32 = 3;

thread_local! {
    // A context is far larger than a block, so each thread has one for all its segments.
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

impl Codec {
    /// A block ends with the document that takes it past this size. Larger blocks are smaller on disk and
    /// slower to fetch from.
    pub fn block_bytes(self) -> usize {
        match self {
            Self::Lz4 => 28 << 10,
            Self::Zstd => 64 << 10,
        }
    }

    /// Returns the compressed bytes, which are in `scratch`.
    pub fn compress<'a>(self, raw: &[u8], scratch: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        let room = lz4::max_compressed_size(raw.len()).max(compress_bound(raw.len()));
        if scratch.len() < room {
            scratch.resize(room, 0);
        }
        let len = match self {
            Self::Lz4 => lz4::compress(raw, scratch, lz4::ACC_LEVEL_DEFAULT).ok(),
            Self::Zstd => {
                COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(&mut scratch[..], raw, ZSTD_LEVEL).ok())
            }
        };
        scratch.get(..len?)
    }

    /// Whether it can stop part of the way through a block, which halves the cost of fetching one document.
    pub fn can_stop_early(self) -> bool {
        self == Self::Lz4
    }

    /// Returns whether `compressed` filled `raw`. That is the whole block, unless it [`Self::can_stop_early`].
    pub fn decompress(self, compressed: &[u8], raw: &mut [u8]) -> bool {
        let wanted = raw.len();
        let len = match self {
            // The library takes lengths as C's `int`.
            Self::Lz4 if i32::try_from(compressed.len().max(wanted)).is_err() => None,
            Self::Lz4 => lz4::decompress_partial(compressed, raw, wanted).ok(),
            Self::Zstd => DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(raw, compressed).ok()),
        };
        len == Some(wanted)
    }
}
