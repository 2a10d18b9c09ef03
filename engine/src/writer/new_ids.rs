//! Ids for documents that come without one.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use crate::storage::random_u64;

/// Makes 20 characters of 79 random bits and a counter. The shared start keeps them small on disk, and the
/// routing hash spreads them evenly all the same.
pub(super) struct NewIds(u128);

const ID_BYTES: usize = 20;
const COUNTER_BITS: u32 = 40;

impl Default for NewIds {
    fn default() -> Self {
        let random = u128::from(random_u64()) << 64 | u128::from(random_u64());
        // With the top bit clear, the first character is a letter, which no command line takes for a flag.
        Self(random >> (128 - 79) << COUNTER_BITS)
    }
}

impl NewIds {
    pub fn next(&mut self) -> String {
        self.0 += 1;
        // `encode` asks for zeroed memory, which the allocator gives only under its lock.
        let mut id = String::with_capacity(ID_BYTES);
        BASE64_URL_SAFE_NO_PAD.encode_string(&self.0.to_be_bytes()[1..], &mut id);
        id
    }
}
