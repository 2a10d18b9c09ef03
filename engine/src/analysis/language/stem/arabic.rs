//! Light stemmers for the languages in Arabic script: Arabic (Leah Larkey's light10), Persian and Sorani.

use super::word::{Edit, Word};

pub(super) fn arabic(word: &mut String) {
    // The conjunction, last here, needs a longer stem than the articles: many roots begin with its letter.
    let prefixes = [("ال", 2), ("وال", 2), ("بال", 2), ("كال", 2), ("فال", 2), ("لل", 2), ("و", 3)];
    let found = prefixes
        .into_iter()
        .find(|(prefix, least)| word.strip_prefix(prefix).is_some_and(|stem| stem.longer_than(least - 1)));
    if let Some((prefix, _)) = found {
        word.drain(..prefix.len());
    }
    for suffix in "ها ان ات ون ين يه ية ه ة ي".split(' ') {
        word.strip_leaving(2, suffix);
    }
}

pub(super) fn persian(word: &mut String) {
    for suffix in "ات ان ترين تر يي ي ها \u{200C}".split(' ') {
        word.strip_leaving(2, suffix);
    }
}

pub(super) fn sorani(word: &mut String) {
    const POSTPOSITIONS: &str = "دا ەوە";
    const POSSESSIVES: &str = "مان یان تان";
    const NOUN_ENDINGS: &str = "ێکی یەکی ێک یەک ەکە کە ەکان کان یانی انی یان ان یانە انە";
    const DEMONSTRATIVE: &str = "یە";
    const VOWELS: &str = "اە";
    const SHORT_ENDINGS: &str = "ە ی";
    if !word.strip_leaving(4, POSTPOSITIONS) {
        word.apply_if((4, "ا", ""), |stem| stem.ends_with('ن'));
    }
    word.strip_leaving(4, POSSESSIVES);
    if !word.strip_leaving(4, NOUN_ENDINGS)
        && !word.apply_if((5, DEMONSTRATIVE, ""), |stem| stem.ends_in_letter(VOWELS))
    {
        word.strip_leaving(4, SHORT_ENDINGS);
    }
}
