//! ASCII folding: Latin letters, digits and punctuation to their plain equivalents.

use std::sync::LazyLock;

use foldhash::HashMap;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::tokens::Tokens;

/// What Lucene folds although Unicode does not decompose it so: each group is the ASCII, then the characters
/// that become it.
const IRREGULAR: &str = "\
    !!‼ !?⁉ \"«»“”„″‶❝❞❮❯ %⁒ '‘’‚‛′‵‹›❛❜ (❨❪ ((⸨ )❩❫ ))⸩ *⁎ -‐‑‒–—⁻₋ /⁄ 0⓿ 1¹⓵❶➀➊ 10⓾❿➉➓ 11⓫ 12⓬ 13⓭ 14⓮ \
    15⓯ 16⓰ 17⓱ 18⓲ 19⓳ 2²⓶❷➁➋ 20⓴ 3³⓷❸➂➌ 4⓸❹➃➍ 5⓹❺➄➎ 6⓺❻➅➏ 7⓻❼➆➐ 8⓼❽➇➑ 9⓽❾➈➒ ;⁏ <❬❰ >❭❱ ?!⁈ ??⁇ AƏȺᴀ \
    AAꜲ AEÆǢǼᴁ AOꜴ AUꜶ AVꜸꜺ AYꜼ BƁƂɃʙᴃ CƇȻʗᴄ DÐĐƉƊƋᴅᴆꝹ EƎƐɆᴇⱻ FƑꜰꝻꟻ GƓǤǥǧɢʛꝽꝾ HĦʜⱧⱵ HVǶ IƖƗɪᵻꟾ JɈᴊ \
    KƘᴋⱩꝀꝂꝄ LĿŁȽʟᴌⱠⱢꝆꝈꞀ LLỺ MƜᴍⱮꟽꟿ NŊƝȠɴᴎ OØƆƟǾᴏᴐꝊꝌ OEŒɶ OOꝎ OUȢᴕ PƤᴘⱣꝐꝒꝔ QɊꝖꝘ RɌʀʁᴙᴚⱤꝚꞂ Sꜱꞅ SSẞ TŦƬƮȾᴛꞆ \
    THÞꝦ TZꜨ UɄᴜᵾ VƲɅᴠỼꝞꝨ VYꝠ WǷᴡⱲ YƳɎʏỾ ZƵȜȤᴢⱫꝢ [⁅❲ ]⁆❳ ^‸ aɐəɚᶏᶕẚₔⱥⱯ aaꜳ aeæǣǽᴂ aoꜵ auꜷ avꜹꜻ ayꜽ \
    bƀƃɓᵬᶀ cƈȼɕↄꜾꜿ dðđƌȡɖɗᵭᶁᶑꝺ dbȸ dzʣʥ eǝɇɘɛɜɝɞʚᴈᶒᶓᶔⱸ fƒᵮᶂẛꝼ gɠɡᵷᵹᶃꝿ hħɥɦʮʯⱨⱶ hvƕ iıɨᴉᵢᵼᶖ jȷɉɟʄʝⱼ \
    kƙʞᶄⱪꝁꝃꝅ lŀłƚȴɫɬɭᶅⱡꝇꝉꞁ llỻ lsʪ lzʫ mɯɰɱᵯᶆ nŉŋƞȵɲɳᵰᶇ oøǿɔɵᴖᴗᶗⱺꝋꝍ oeœᴔ ooꝏ ouȣ pƥᵱᵽᶈꝑꝓꝕꟼ qĸɋʠꝗꝙ qpȹ \
    rɍɼɽɾɿᵣᵲᵳᶉꝛꞃ sȿʂᵴᶊẜẝꞄ ssß stﬆ tŧƫƭȶʇʈᵵⱦ tcʨ thþᵺꝧ tsʦ tzꜩ uʉᵤᶙ ueᵫ vʋʌᵥᶌⱱⱴꝟ vyꝡ wƿʍⱳ xᶍ yƴɏʎỿ \
    zƶȝȥɀʐʑᵶᶎⱬꝣ {❴ }❵｝ ~⁓～";

static IRREGULAR_FOLDS: LazyLock<HashMap<char, &str>> = LazyLock::new(|| {
    let groups =
        IRREGULAR.split(' ').map(|group| group.split_at(group.bytes().take_while(u8::is_ascii).count()));
    groups.flat_map(|(ascii, chars)| chars.chars().map(move |c| (c, ascii))).collect()
});

/// Writes the folded `term` to `out` and returns true, unless it is ASCII already.
pub(super) fn fold(term: &str, out: &mut String) -> bool {
    if term.is_ascii() {
        return false;
    }
    term.chars().for_each(|c| fold_char(c, out));
    true
}

/// The text in lower case and without accents, whether they are characters of their own or not.
pub(crate) fn unaccented(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let letters = text.chars().filter(|&c| !is_combining_mark(c));
    letters.flat_map(char::to_lowercase).for_each(|c| fold_char(c, &mut plain));
    plain
}

/// Folds each token, and puts the original after it at the same position where that differs.
pub(super) fn fold_beside_original(tokens: &mut Tokens) {
    let mut folded = String::new();
    tokens.rebuild(|originals, buffer, spans| {
        for original in originals {
            folded.clear();
            if fold(original.term(buffer), &mut folded) && folded != original.term(buffer) {
                spans.push(original.with_term(&folded, buffer));
            }
            spans.push(*original);
        }
    });
}

fn fold_char(c: char, out: &mut String) {
    if !c.is_ascii()
        && let Some(ascii) = IRREGULAR_FOLDS.get(&c)
    {
        return out.push_str(ascii);
    }
    let before = out.len();
    if folds_by_decomposition(c) {
        decompose_compatible(c, |part| out.extend(Some(part).filter(|&part| !is_combining_mark(part))));
    }
    if out.len() == before || !out[before..].is_ascii() {
        out.truncate(before);
        out.push(c);
    }
}

/// Latin letters, superscripts, enclosed forms, ligatures and full-width forms; not signs such as `™` or `ª`.
fn folds_by_decomposition(c: char) -> bool {
    matches!(
        u32::from(c),
        0xC0..=0x2AF | 0x1E00..=0x1EFF | 0x2070..=0x2094 | 0x2460..=0x24FF | 0xFB00..=0xFB04 | 0xFF01..=0xFF3F | 0xFF41..=0xFF5B
    )
}
