//! Fadillah Tala's stemmer for Indonesian. Affixes go only while more than two syllables are left.

use super::word::{Edit, Word};

const VOWELS: [char; 5] = ['a', 'e', 'i', 'o', 'u'];

/// The suffixes that are part of the root in a word that had some prefix.
type Kept = &'static str;

pub(super) fn stem(word: &mut String) {
    for clitics in ["kah lah pun", "ku mu nya"] {
        if is_long(word) {
            word.apply(&[(0, clitics, "")]);
        }
    }
    if let Some(kept) = remove_outer_prefix(word) {
        if remove_suffix(word, kept) {
            remove_inner_prefix(word);
        }
    } else {
        let kept = remove_inner_prefix(word);
        remove_suffix(word, kept.unwrap_or_default());
    }
}

fn is_long(word: &str) -> bool {
    word.matches(VOWELS).count() > 2
}

fn remove_outer_prefix(word: &mut String) -> Option<Kept> {
    /// A prefix; the letter that it has swallowed, for which a vowel must follow; and what is kept.
    #[rustfmt::skip]
    const PREFIXES: &[(&str, &str, Kept)] = &[
        ("meng", "", "an"), ("meny", "s", "an"), ("men", "", "an"), ("mem", "", "an"), ("me", "", "an"),
        ("peng", "", "kan i"), ("peny", "s", "kan i"), ("peny", "", "kan i"), ("pen", "t", "kan i"),
        ("pen", "", "kan i"), ("pem", "", "kan i"), ("di", "", "an"), ("ter", "", "an"), ("ke", "", "kan i"),
    ];
    let &(prefix, swallowed, kept) = PREFIXES.iter().find(|(prefix, swallowed, _)| {
        let rest = word.strip_prefix(prefix);
        rest.is_some_and(|rest| is_long(word) && (swallowed.is_empty() || rest.starts_with(VOWELS)))
    })?;
    word.replace_range(..prefix.len(), swallowed);
    Some(kept)
}

fn remove_inner_prefix(word: &mut String) -> Option<Kept> {
    let (length, kept) = match word.as_bytes() {
        _ if !is_long(word) => return None,
        [b'b', b'e', b'r', ..] | b"belajar" => (3, "i"),
        [b'b', b'e', third, b'e', b'r', ..] if !VOWELS.contains(&char::from(*third)) => (2, "i"),
        [b'p', b'e', b'r', ..] | b"pelajar" => (3, ""),
        [b'p', b'e', ..] => (2, "kan"),
        _ => return None,
    };
    word.drain(..length);
    Some(kept)
}

fn remove_suffix(word: &mut String, kept: Kept) -> bool {
    let mut removable = ["kan", "an", "i"].into_iter().filter(|suffix| !suffix.is_among(kept));
    is_long(word) && !word.ends_with("si") && removable.any(|suffix| word.apply(&[(0, suffix, "")]))
}
