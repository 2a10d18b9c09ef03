//! The stemmers, by the names that Elasticsearch's `stemmer` filter has for them.
//!
//! Each gives the stems of Lucene 10. Its Snowball stemmers date from between two releases of Snowball: those
//! that the later release has changed are written out here, and the others come from `pagefind_stem`.

mod arabic;
mod brazilian;
mod english;
mod french;
mod german;
mod greek;
mod hungarian;
mod indic;
mod indonesian;
#[cfg(feature = "languages")]
mod kstem;
mod latvian;
mod nordic;
mod region;
mod romance;
mod rslp;
mod slavic;
#[cfg(feature = "languages")]
mod snowball;
pub(super) mod word;

/// Replaces a word in lower case by its stem.
pub(super) type Stem = fn(&mut String);

/// The `stemmer` filter cannot reach a name with a capital: other filters use those.
const BUILT_IN: &[(&str, Stem)] = &[
    ("arabic", arabic::arabic),
    ("bengali", indic::bengali),
    ("brazilian", brazilian::stem),
    ("bulgarian", slavic::bulgarian),
    ("czech", slavic::czech),
    ("porter2", english::snowball),
    ("minimal_english", english::minimal),
    ("plural_english", english::plural),
    ("light_finnish", nordic::light_finnish),
    ("french", french::snowball),
    ("light_french", french::light),
    ("minimal_french", french::minimal),
    ("galician", rslp::galician),
    ("minimal_galician", rslp::minimal_galician),
    ("german", german::snowball),
    ("german2", german::snowball),
    ("Caumanns", german::caumanns),
    ("light_german", german::light),
    ("minimal_german", german::minimal),
    ("greek", greek::stem),
    ("hindi", indic::hindi),
    ("light_hungarian", hungarian::light),
    ("indonesian", indonesian::stem),
    ("light_italian", romance::light_italian),
    ("latvian", latvian::stem),
    ("norwegian", nordic::snowball_norwegian),
    ("light_norwegian", nordic::light_bokmal),
    ("minimal_norwegian", nordic::minimal_bokmal),
    ("light_nynorsk", nordic::light_nynorsk),
    ("minimal_nynorsk", nordic::minimal_nynorsk),
    ("persian", arabic::persian),
    ("light_portuguese", romance::light_portuguese),
    ("minimal_portuguese", rslp::minimal_portuguese),
    ("portuguese_rslp", rslp::portuguese),
    ("light_russian", slavic::light_russian),
    ("sorani", arabic::sorani),
    ("light_spanish", romance::light_spanish),
    ("swedish", nordic::snowball_swedish),
    ("light_swedish", nordic::light_swedish),
];

/// Every stemmer that this program was built with.
pub(super) fn all() -> impl Iterator<Item = (&'static str, Stem)> {
    let stemmers = BUILT_IN.iter();
    #[cfg(feature = "languages")]
    let stemmers = {
        const KSTEM: &[(&str, Stem)] = &[("kstem", kstem::stem), ("light_english", kstem::stem)];
        stemmers.chain(KSTEM).chain(snowball::STEMMERS)
    };
    stemmers.copied()
}
