//! Swedish, Norwegian and Finnish: light stemmers after Jacques Savoy, and Snowball's for the first two.

use super::region::Region;
use super::word::{Edit, Rule, Word};

pub(super) fn light_swedish(word: &mut String) {
    word.apply(&[(4, "s", "")]);
    word.apply(&[
        (7, "elser heten", ""),
        (6, "arne erna ande else aste orna aren", ""),
        (5, "are ast het", ""),
        (4, "ar er or en at te et", ""),
        (3, "t a e n", ""),
    ]);
}

pub(super) fn snowball_swedish(word: &mut String) {
    const INFLECTIONS: &str = "a arna erna heterna orna ad e ade ande arne are aste en anden aren heten ern ar er \
        heter or as arnas ernas ornas es ades andes ens arens hetens erns at andet het ast";
    let r1 = Region::germanic(word, "aeiouyäåö");
    if !r1.remove(word, INFLECTIONS) {
        r1.remove_if(word, "s", |stem| stem.ends_in_letter("bcdfghjklmnoprtvy"));
    }
    if r1.of(word).ends_in("dd gd nn dt gt kt tt") {
        word.pop();
    }
    if !r1.remove(word, "lig ig els") && !r1.replace(word, "fullt", "full") && r1.of(word).ends_with("öst") {
        word.apply_if((0, "öst", "ös"), |stem| stem.ends_in_letter("iklnprtuv"));
    }
}

pub(super) fn snowball_norwegian(word: &mut String) {
    const VOWELS: &str = "aeiouyæåø";
    const INFLECTIONS: &str = "a e ede ande ende ane ene hetene en heten ar er heter as es edes endes enes \
        hetenes ens hetens ers ets et het ast";
    let takes_s = |stem: &str| match stem.strip_suffix('k') {
        Some(before_k) => !before_k.ends_in_letter(VOWELS),
        None => stem.ends_in_letter("bcdfghjlmnoprtvyz"),
    };
    let r1 = Region::germanic(word, VOWELS);
    if !r1.replace(word, "erte ert", "er") && !r1.remove(word, INFLECTIONS) {
        r1.remove_if(word, "s", takes_s);
    }
    if r1.of(word).ends_in("dt vt") {
        word.pop();
    }
    r1.remove(word, "leg eleg ig eig lig elig els lov elov slov hetslov");
}

pub(super) fn light_bokmal(word: &mut String) {
    word.apply(&[(4, "s", "")]);
    word.apply(&[
        (7, "heter heten", ""),
        (5, "dom het", ""),
        (7, "elser elsen", ""),
        (6, "ende else este eren", ""),
        (5, "ere est ene", ""),
        (4, "er en et st te", ""),
        (3, "a e n", ""),
    ]);
}

pub(super) fn light_nynorsk(word: &mut String) {
    word.apply(&[(4, "s", "")]);
    word.apply(&[
        (7, "heita", ""),
        (8, "heiter leiken leikar", ""),
        (5, "dom", ""),
        (6, "heit semd leik", ""),
        (7, "elser elsen", ""),
        (6, "ande else aste aren", ""),
        (5, "are ast ene ane", ""),
        (4, "er en et ar te", ""),
        (3, "a e n", ""),
    ]);
}

pub(super) fn minimal_bokmal(word: &mut String) {
    word.apply(&[(4, "s", "")]);
    word.strip_leaving(3, "ene er en et a e");
}

pub(super) fn minimal_nynorsk(word: &mut String) {
    word.apply(&[(4, "s", "")]);
    word.strip_leaving(3, "ene ane er en et ar a e");
}

pub(super) fn light_finnish(word: &mut String) {
    if !word.longer_than(3) {
        return;
    }
    word.translate("äåö", "aao");
    while word.apply(&[(8, "kin ko", "")]) {}
    word.apply(&[(11, "dellinen dellisuus", "")]);
    word.apply(&[(5, "lla tse sti ni", ""), (5, "aa", "a")]);
    word.apply(FINNISH_CASES);
    word.apply(&[(5, "hde", "ksi")]);
    word.apply(&[(4, "ei at", ""), (3, "t s j e a i", "")]);
    word.apply(&[(8, "e o u", "")]);
    word.apply(&[(4, "i", "")]);
    if word.longer_than(4) {
        word.squeeze(|c| matches!(c, 'k' | 'p' | 't'));
    }
}

const FINNISH_CASES: &[Rule] = &[
    (8, "nnen ntena", "s"),
    (8, "tten eiden", ""),
    (6, "neen niin seen teen inen han hen hin hon hun hyn", ""),
    (6, "den ksen", "s"),
    (6, "ssa sta lla lta tta ksi lle", ""),
    (5, "na ne nei", ""),
    (4, "ja ta a an en in on un yn n", ""),
];
