//! Lucene's stemmer for Brazilian Portuguese: an early form of Snowball's, on words without accents.

use super::region::Region;
use super::word::{Edit, Word};

const VOWELS: &str = "aeiou";
const PUNCTUATION: [char; 8] = ['"', '\'', '-', ',', ';', '.', '?', '!'];

#[rustfmt::skip]
const DERIVATIONS: &[(&str, &str)] = &[
    ("uciones ucion", "u"), ("logias", "logias"), ("logia", "log"), ("encias encia", "ente"),
    ("imentos amentos adores adoras idades acoes imento amento adora ismos istas mente idade acao ezas icos icas \
      ismo avel ivel ista osos osas ador ivas ivos eza ico ica oso osa iva ivo", ""),
];

const VERB_ENDINGS: &str = "issemos essemos assemos ariamos eriamos iriamos iremos eremos aremos avamos iramos \
    eramos aramos asseis esseis isseis arieis erieis irieis irmos iamos armos ermos areis ereis ireis asses esses \
    isses astes assem essem issem ardes erdes irdes ariam eriam iriam arias erias irias estes istes aveis aria eria \
    iria asse esse isse aste este iste arei erei irei aram eram iram avam arem erem irem ando endo indo arao erao \
    irao adas idas aras eras iras avas ares eres ires ados idos amos emos imos ieis ada ida ara era iam ado ido ias \
    ais eis ear ia ei am em ar er ir as es is eu iu ou";

pub(super) fn stem(word: &mut String) {
    let mut plain = word.to_lowercase();
    plain.translate("áâãéêíóôõúüçñ", "aaaeeiooouucn");
    let trimmed = plain.strip_prefix(PUNCTUATION).unwrap_or(&plain);
    let trimmed = trimmed.strip_suffix(PUNCTUATION).unwrap_or(trimmed);
    if trimmed.longer_than(2) && !trimmed.longer_than(29) {
        word.replace_range(.., trimmed);
        if word.chars().all(char::is_alphabetic) {
            remove_suffixes(word);
        }
    }
}

fn remove_suffixes(word: &mut String) {
    let r1 = Region::WHOLE.next(word, VOWELS);
    let (r2, rv) = (r1.next(word, VOWELS), verb_region(word));
    // The last steps depend on how the word ended at first, whatever has been removed since.
    let (ended_in_ci, ending_in_e) = (rv.of(word).ends_with("ci"), rv.of(word).ending("gue cie e"));
    let is_altered = r1.remove(word, "amente")
        || DERIVATIONS.iter().any(|(suffixes, replacement)| r2.replace(word, suffixes, replacement))
        || rv.of(word).ends_in("iras ira") && word.apply(&[(0, "eiras eira", "eir")])
        || rv.of(word).ends_with("ira")
        || rv.remove(word, VERB_ENDINGS);
    if !is_altered {
        rv.remove(word, "os a i o");
    } else if ended_in_ci {
        word.apply(&[(0, "i", "")]);
    }
    if let Some(ending) = ending_in_e {
        word.apply(&[(0, "e", "")]);
        match ending {
            "gue" => _ = word.apply(&[(0, "u", "")]),
            "cie" => _ = word.apply(&[(0, "i", "")]),
            _ => {}
        }
    }
}

fn verb_region(word: &str) -> Region {
    let mut vowels = word.chars().map(|c| VOWELS.contains(c));
    let third = Region::after(word, 2);
    let found = match (vowels.next(), vowels.next()) {
        (_, Some(false)) => Some(third.past(word, |c| VOWELS.contains(c))),
        (Some(true), _) => Some(third.past(word, |c| !VOWELS.contains(c))),
        _ => None,
    };
    found.filter(|region| region.0 < word.len()).unwrap_or_else(|| Region::after(word, 3))
}
