//! Light stemmers for Russian and Czech (Ljiljana Dolamic and Jacques Savoy) and Bulgarian (Preslav Nakov).

use super::word::{Edit, Word};

pub(super) fn light_russian(word: &mut String) {
    const CASES: &str = "иями оями иям иях оях ями оям оьв ами его ему ери ими ого ому ыми оев ая яя ях юю ах ею \
        их ия ию ьв ою ую ям ых ея ам ем ей ём ев ий им ое ой ом ов ые ый ым ми а е и о у й ы я ь";
    word.strip_leaving(3, CASES);
    word.apply(&[(3, "ь и", ""), (3, "нн", "н")]);
}

pub(super) fn czech(word: &mut String) {
    word.apply(&[
        (7, "atech", ""),
        (6, "ětem etem atům", ""),
        (5, "ech ich ích ého ěmi emi ému ěte ete ěti eti ího iho ími ímu imu ách ata aty ých ama ami ové ovi ými", ""),
        (4, "em es ém ím ům at ám os us ým mi ou", ""),
        (3, "a e i o u ů y á é í ý ě", ""),
    ]);
    word.apply(&[(5, "ov in ův", "")]);
    if word.apply(&[(0, "čt", "ck"), (0, "št", "sk"), (0, "c č", "k"), (0, "z ž", "h")]) {
        return;
    }
    if let Some(last) = word.pop() {
        word.apply(&[(0, "e", ""), (1, "ů", "o")]);
        word.push(last);
    }
}

pub(super) fn bulgarian(word: &mut String) {
    if !word.longer_than(3) || word.apply(&[(5, "ища", "")]) {
        return;
    }
    word.apply(&[(6, "ият", ""), (5, "ът то те та ия", ""), (4, "ят", "")]);
    remove_bulgarian_plural(word);
    if word.longer_than(3) {
        word.apply(&[(0, "я", "")]);
        word.apply(&[(0, "а о е", "")]);
    }
    word.apply(&[(4, "ен", "н")]);
    if word.longer_than(5)
        && let Some(last) = word.pop()
    {
        word.apply(&[(0, "ъ", "")]);
        word.push(last);
    }
}

fn remove_bulgarian_plural(word: &mut String) {
    #[rustfmt::skip]
    let is_done = word.apply(&[
        (6, "овци", "о"), (6, "ове", ""), (6, "еве", "й"), (5, "ища та", ""), (5, "ци", "к"), (5, "зи", "г"),
    ]);
    if is_done {
        return;
    }
    if word.longer_than(5)
        && word.ends_with('и')
        && let Some((at, 'е')) = word.char_indices().nth_back(2)
    {
        word.replace_range(at..at + 'е'.len_utf8(), "я");
        word.pop();
    } else {
        word.apply(&[(4, "си", "х"), (4, "и", "")]);
    }
}
