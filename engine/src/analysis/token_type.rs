//! The types of tokens, which `_analyze` shows and `keep_types` chooses by. The index does not store them.

use super::words::Kind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TokenType {
    /// Also what the standard tokenizer gives, until an analyzer that needs its types looks them up.
    Plain,
    Word(Kind),
    Acronym,
    Apostrophe,
    ChineseOrJapanese,
    Company,
    Email,
    Host,
    Url,
    CjkSingle,
    CjkDouble,
    Fingerprint,
    Gram,
    MinHash,
    Shingle,
    Synonym,
}

impl TokenType {
    /// As in Lucene.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "word",
            Self::Word(kind) => kind.name(),
            Self::Acronym => "<ACRONYM>",
            Self::Apostrophe => "<APOSTROPHE>",
            Self::ChineseOrJapanese => "<CJ>",
            Self::Company => "<COMPANY>",
            Self::Email => "<EMAIL>",
            Self::Host => "<HOST>",
            Self::Url => "<URL>",
            Self::CjkSingle => "<SINGLE>",
            Self::CjkDouble => "<DOUBLE>",
            Self::Fingerprint => "fingerprint",
            Self::Gram => "gram",
            Self::MinHash => "MIN_HASH",
            Self::Shingle => "shingle",
            Self::Synonym => "SYNONYM",
        }
    }
}
