//! The Snowball stemmers whose current release gives Lucene's stems.

use std::borrow::Cow;

use pagefind_stem::{Algorithm, Stemmer};

use super::Stem;
use super::region::Region;

/// Only the `snowball` filter has those with a capital: `stemmer` means another algorithm by their names.
pub(super) const STEMMERS: &[(&str, Stem)] = &[
    ("armenian", |word| stem(Algorithm::Armenian, word)),
    ("basque", |word| stem(Algorithm::Basque, word)),
    ("catalan", |word| stem(Algorithm::Catalan, word)),
    ("danish", |word| stem(Algorithm::Danish, word)),
    ("estonian", |word| stem(Algorithm::Estonian, word)),
    ("finnish", |word| stem(Algorithm::Finnish, word)),
    ("hungarian", |word| stem(Algorithm::Hungarian, word)),
    ("irish", |word| stem(Algorithm::Irish, word)),
    ("italian", |word| stem(Algorithm::Italian, word)),
    ("lithuanian", lithuanian),
    ("portuguese", |word| stem(Algorithm::Portuguese, word)),
    ("romanian", |word| stem(Algorithm::Romanian, word)),
    ("russian", |word| stem(Algorithm::Russian, word)),
    ("serbian", |word| stem(Algorithm::Serbian, word)),
    ("spanish", |word| stem(Algorithm::Spanish, word)),
    ("dutch", |word| stem(Algorithm::Dutch_porter, word)),
    ("Arabic", |word| stem(Algorithm::Arabic, word)),
    ("Porter", |word| stem(Algorithm::Porter, word)),
    ("turkish", turkish),
];

fn stem(algorithm: Algorithm, word: &mut String) {
    if let Cow::Owned(stem) = Stemmer::create(algorithm).stem(word) {
        *word = stem;
    }
}

/// The current release has dropped some endings that Lucene removes. Here they become one that both remove.
fn lithuanian(word: &mut String) {
    const DROPPED: &str = "eria eriai erie erimi erims ers eryje erys eryse erį erų";
    let after_prefix = Region(usize::from(word.starts_with('a') && word.chars().count() > 6));
    after_prefix.next(word, "aeiyouąęįųėū").replace(word, DROPPED, "ysna");
    stem(Algorithm::Lithuanian, word);
}

/// The current release cuts a word at its apostrophe, and Lucene does not. Here the stemmer sees none.
fn turkish(word: &mut String) {
    let apostrophes: Vec<usize> = word.match_indices('\'').map(|(at, _)| at).collect();
    apostrophes.iter().for_each(|&at| word.replace_range(at..=at, "-"));
    stem(Algorithm::Turkish, word);
    for at in apostrophes {
        if word.get(at..=at) == Some("-") {
            word.replace_range(at..=at, "'");
        }
    }
}
