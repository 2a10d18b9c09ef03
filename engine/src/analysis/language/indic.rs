//! One spelling for the scripts of India, and looser ones for Hindi and Bengali.

use super::stem::word::Edit;

/// Where the nine scripts begin. Each has a block of 128 characters, and all are laid out alike.
const FIRST_BLOCK: u32 = 0x900;
const BLOCK: u32 = 0x80;
/// Stands for the zero-width joiner among the places in a block.
const JOINER: u8 = 0xFF;

/// For each script, the sequences that look like one character, and that character, as places in its block.
#[rustfmt::skip]
const COMPOSITIONS: [&[(&[u8], u8)]; 9] = [
    // Devanagari
    &[(&[0x05, 0x3E, 0x45], 0x11), (&[0x05, 0x3E, 0x46], 0x12), (&[0x05, 0x3E, 0x47], 0x13), (&[0x05, 0x3E, 0x48], 0x14),
      (&[0x05, 0x3E], 0x06), (&[0x05, 0x45], 0x72), (&[0x05, 0x46], 0x04), (&[0x05, 0x49], 0x11),
      (&[0x05, 0x4A], 0x12), (&[0x05, 0x4B], 0x13), (&[0x05, 0x4C], 0x14), (&[0x06, 0x45], 0x11),
      (&[0x06, 0x46], 0x12), (&[0x06, 0x47], 0x13), (&[0x06, 0x48], 0x14), (&[0x09, 0x41], 0x0A),
      (&[0x0F, 0x45], 0x0D), (&[0x0F, 0x46], 0x0E), (&[0x0F, 0x47], 0x10), (&[0x15, 0x3C], 0x58),
      (&[0x16, 0x3C], 0x59), (&[0x17, 0x3C], 0x5A), (&[0x1C, 0x3C], 0x5B), (&[0x21, 0x3C], 0x5C),
      (&[0x22, 0x3C], 0x5D), (&[0x28, 0x3C], 0x29), (&[0x2B, 0x3C], 0x5E), (&[0x2F, 0x3C], 0x5F),
      (&[0x30, 0x3C], 0x31), (&[0x33, 0x3C], 0x34), (&[0x3E, 0x45], 0x49), (&[0x3E, 0x46], 0x4A),
      (&[0x3E, 0x47], 0x4B), (&[0x3E, 0x48], 0x4C)],
    // Bengali
    &[(&[0x05, 0x3E], 0x06), (&[0x21, 0x3C], 0x5C), (&[0x22, 0x3C], 0x5D), (&[0x24, 0x4D, JOINER], 0x4E),
      (&[0x2F, 0x3C], 0x5F), (&[0x47, 0x3E], 0x4B), (&[0x47, 0x57], 0x4C)],
    // Gurmukhi
    &[(&[0x05, 0x3E], 0x06), (&[0x05, 0x48], 0x10), (&[0x05, 0x4C], 0x14), (&[0x16, 0x3C], 0x59),
      (&[0x17, 0x3C], 0x5A), (&[0x1C, 0x3C], 0x5B), (&[0x2B, 0x3C], 0x5E), (&[0x41, 0x41], 0x42),
      (&[0x72, 0x3F], 0x07), (&[0x72, 0x40], 0x08), (&[0x72, 0x47], 0x0F), (&[0x73, 0x41], 0x09),
      (&[0x73, 0x42], 0x0A), (&[0x73, 0x4B], 0x13)],
    // Gujarati
    &[(&[0x05, 0x3E, 0x45], 0x11), (&[0x05, 0x3E, 0x47], 0x13), (&[0x05, 0x3E, 0x48], 0x14), (&[0x05, 0x3E], 0x06),
      (&[0x05, 0x45], 0x0D), (&[0x05, 0x47], 0x0F), (&[0x05, 0x48], 0x10), (&[0x05, 0x49], 0x11),
      (&[0x05, 0x4B], 0x13), (&[0x05, 0x4C], 0x14), (&[0x06, 0x45], 0x11), (&[0x06, 0x47], 0x13),
      (&[0x06, 0x48], 0x14), (&[0x3E, 0x45], 0x49), (&[0x3E, 0x47], 0x4B), (&[0x3E, 0x48], 0x4C)],
    // Oriya
    &[(&[0x05, 0x3E], 0x06), (&[0x0F, 0x57], 0x10), (&[0x13, 0x57], 0x14), (&[0x21, 0x3C], 0x5C),
      (&[0x22, 0x3C], 0x5D), (&[0x47, 0x3E], 0x4B), (&[0x47, 0x57], 0x4C)],
    // Tamil
    &[(&[0x09, 0x57], 0x0A), (&[0x12, 0x57], 0x14), (&[0x46, 0x3E], 0x4A), (&[0x46, 0x57], 0x4C),
      (&[0x47, 0x3E], 0x4B)],
    // Telugu
    &[(&[0x12, 0x4C], 0x14), (&[0x12, 0x55], 0x13), (&[0x2C, 0x41, 0x41], 0x0B), (&[0x46, 0x55], 0x47),
      (&[0x46, 0x56], 0x48)],
    // Kannada
    &[(&[0x12, 0x4C], 0x14), (&[0x3F, 0x55], 0x40), (&[0x46, 0x42, 0x55], 0x4B), (&[0x46, 0x42], 0x4A),
      (&[0x46, 0x55], 0x47), (&[0x46, 0x56], 0x48), (&[0x4A, 0x55], 0x4B)],
    // Malayalam
    &[(&[0x07, 0x57], 0x08), (&[0x09, 0x57], 0x0A), (&[0x0E, 0x46], 0x10), (&[0x12, 0x3E], 0x13),
      (&[0x12, 0x57], 0x14), (&[0x23, 0x4D, JOINER], 0x7A), (&[0x28, 0x4D, JOINER], 0x7B), (&[0x30, 0x4D, JOINER], 0x7C),
      (&[0x32, 0x4D, JOINER], 0x7D), (&[0x33, 0x4D, JOINER], 0x7E), (&[0x46, 0x3E], 0x4A), (&[0x46, 0x46], 0x48),
      (&[0x46, 0x57], 0x4C), (&[0x47, 0x3E], 0x4B)],
];

pub(super) fn compose(term: &mut String) {
    let mut composed = String::with_capacity(term.len());
    let mut rest = term.chars();
    while let Some(first) = rest.clone().next() {
        let (c, length) = composition(first, rest.as_str()).unwrap_or((first, 1));
        composed.push(c);
        rest.nth(length - 1);
    }
    *term = composed;
}

/// The character that the start of `text` looks like, and how many it replaces.
fn composition(first: char, text: &str) -> Option<(char, usize)> {
    let script = u32::from(first).checked_sub(FIRST_BLOCK)? / BLOCK;
    let character = |place: u8| match place {
        JOINER => Some('\u{200D}'),
        _ => char::from_u32(FIRST_BLOCK + script * BLOCK + u32::from(place)),
    };
    let (places, whole) = COMPOSITIONS.get(script as usize)?.iter().find(|(places, _)| {
        places.iter().map(|&place| character(place)).eq(text.chars().take(places.len()).map(Some))
    })?;
    Some((character(*whole)?, places.len()))
}

pub(super) fn hindi(term: &mut String) {
    const DEAD_NA: &str = "\u{928}\u{94D}";
    const ANUSVARA: &str = "\u{902}";
    const NUKTA_VIRAMA_AND_JOINERS: [char; 4] = ['\u{93C}', '\u{94D}', '\u{200C}', '\u{200D}'];
    *term = term.replace(DEAD_NA, ANUSVARA).replace(NUKTA_VIRAMA_AND_JOINERS, "");
    // Consonants lose their nukta.
    term.translate(
        "\u{901}\u{929}\u{931}\u{934}\u{958}\u{959}\u{95A}\u{95B}\u{95C}\u{95D}\u{95E}\u{95F}",
        "\u{902}\u{928}\u{930}\u{933}\u{915}\u{916}\u{917}\u{91C}\u{921}\u{922}\u{92B}\u{92F}",
    );
    // Long and borrowed vowels become the short ones: first the letters, then the signs.
    term.translate(
        "\u{90D}\u{90E}\u{911}\u{912}\u{972}\u{906}\u{908}\u{90A}\u{960}\u{961}\u{910}\u{914}",
        "\u{90F}\u{90F}\u{913}\u{913}\u{905}\u{905}\u{907}\u{909}\u{90B}\u{90C}\u{90F}\u{913}",
    );
    term.translate(
        "\u{945}\u{946}\u{949}\u{94A}\u{940}\u{942}\u{944}\u{963}\u{948}\u{94C}",
        "\u{947}\u{947}\u{94B}\u{94B}\u{93F}\u{941}\u{943}\u{962}\u{947}\u{94B}",
    );
}

/// Spells by sound, after Naushad UzZaman and Mumit Khan's phonetic code.
pub(super) fn bengali(term: &mut String) {
    const CANDRABINDU: char = '\u{981}';
    const VISARGA: char = '\u{983}';
    const VIRAMA: char = '\u{9CD}';
    const SIGN_AA: char = '\u{9BE}';
    const SIGN_E: char = '\u{9C7}';
    const VIRAMA_AND_SIGN_I: &str = "\u{9CD}\u{9BF}";
    let mut sounds: Vec<char> = Vec::new();
    let mut rest = term.chars();
    while let Some(c) = rest.next() {
        let next = rest.clone().next();
        match (c, &sounds[..]) {
            (CANDRABINDU, _) => {}
            ('ক', before) if rest.as_str().starts_with(VIRAMA_AND_SIGN_I) => {
                sounds.extend(if before.is_empty() { "খ" } else { "কখ" }.chars());
                rest.nth(1);
            }
            ('য', [_, VIRAMA]) => {
                sounds[1] = SIGN_E;
                if next == Some(SIGN_AA) {
                    rest.next();
                }
            }
            ('য', [.., VIRAMA]) | ('ব', [_, VIRAMA] | [.., _, _, VIRAMA, _, VIRAMA]) => _ = sounds.pop(),
            ('ব', &[.., doubled, VIRAMA]) => {
                sounds.pop();
                sounds.push(doubled);
            }
            (VISARGA, before) => sounds.extend(next.or((before.len() < 3).then_some('হ'))),
            ('\u{9C0}', _) => sounds.push('\u{9BF}'),
            ('\u{9C2}', _) => sounds.push('\u{9C1}'),
            ('ঙ', _) => sounds.push('\u{982}'),
            ('শ' | 'ষ', _) => sounds.push('স'),
            ('ণ', _) => sounds.push('ন'),
            ('\u{9DC}' | '\u{9DD}', _) => sounds.push('র'),
            ('ৎ', _) => sounds.push('ত'),
            _ => sounds.push(c),
        }
    }
    *term = sounds.into_iter().collect();
}
