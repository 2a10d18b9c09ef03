//! Java's regular expressions in the syntax of the `regex` crate.

use std::str::Chars;

use crate::error::Result;
use crate::json;

pub(super) fn push_literal(c: char, out: &mut String) {
    out.push_str(&format!("\\x{{{:X}}}", u32::from(c)));
}

/// What Java means by `\d`, `\s`, `\w` and their capitals.
pub(super) fn ascii_class(letter: char) -> &'static str {
    match letter {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        's' => r"[\t-\r\x20]",
        'S' => r"[^\t-\r\x20]",
        'w' => "[0-9A-Za-z_]",
        _ => "[^0-9A-Za-z_]",
    }
}

#[derive(Default)]
pub(super) struct Translator {
    pub out: String,
    pub backtracks: bool,
    literal: bool,
    dot_matches_all: bool,
    unicode_classes: bool,
    /// How many character classes are open.
    class_depth: usize,
}

impl Translator {
    pub fn new(flags: &str) -> Result<Self> {
        #[rustfmt::skip]
        const FLAGS: &[&str] = &[
            "CASE_INSENSITIVE", "COMMENTS", "DOTALL", "LITERAL", "MULTILINE", "UNICODE_CASE", "UNICODE_CHARACTER_CLASS",
        ];
        let mut this = Self::default();
        for flag in flags.split('|').map(str::trim).filter(|flag| !flag.is_empty()) {
            match flag.to_ascii_uppercase().as_str() {
                "CASE_INSENSITIVE" => this.out.push_str("(?i)"),
                "COMMENTS" => this.out.push_str("(?x)"),
                "MULTILINE" => this.out.push_str("(?m)"),
                "DOTALL" => this.dot_matches_all = true,
                "LITERAL" => this.literal = true,
                // Case is always ignored by Unicode's rules.
                "UNICODE_CASE" => {}
                "UNICODE_CHARACTER_CLASS" | "UNICODE_CHAR_CLASS" => this.unicode_classes = true,
                other => return Err(json::unknown("flag", other, FLAGS, &["CANON_EQ", "UNIX_LINES"])),
            }
        }
        Ok(this)
    }

    pub fn translate(&mut self, source: &str) {
        if self.literal {
            return source.chars().for_each(|c| push_literal(c, &mut self.out));
        }
        let mut rest = source.chars();
        while let Some(c) = rest.next() {
            match c {
                '\\' => self.escape(&mut rest),
                '[' => {
                    self.class_depth += 1;
                    self.out.push(c);
                }
                ']' if self.class_depth > 0 && !self.out.ends_with('[') && !self.out.ends_with("[^") => {
                    self.class_depth -= 1;
                    self.out.push(c);
                }
                // Doubled, these are operators on classes here, and not in Java.
                '~' | '-' if self.class_depth > 0 && self.out.ends_with(c) => push_literal(c, &mut self.out),
                // Beside a class such as `\w`, a dash makes no range.
                '-' if self.class_depth > 0 && self.out.ends_with(']') => push_literal(c, &mut self.out),
                _ if self.class_depth > 0 => self.out.push(c),
                '(' => self.group(&mut rest),
                '.' if self.dot_matches_all => self.out.push_str("(?s:.)"),
                '.' => self.out.push_str(r"[^\n\r\x{85}\x{2028}\x{2029}]"),
                '*' | '+' | '?' | '}' => {
                    let is_possessive = rest.as_str().starts_with('+');
                    self.backtracks |= is_possessive;
                    self.out.push(c);
                }
                _ => self.out.push(c),
            }
        }
    }

    fn group(&mut self, rest: &mut Chars<'_>) {
        self.out.push('(');
        let Some(inner) = rest.as_str().strip_prefix('?') else { return };
        self.backtracks |= ["=", "!", "<=", "<!", ">"].iter().any(|opening| inner.starts_with(opening));
        let (flags, after) = inner.split_at(inner.bytes().take_while(u8::is_ascii_alphabetic).count());
        self.dot_matches_all |= flags.contains('s');
        self.unicode_classes |= flags.contains('U');
        self.out.push('?');
        self.out.push_str(&flags.replace('u', "").replace('U', "u"));
        if flags == "u" {
            self.out.push('u');
        }
        *rest = after.chars();
    }

    fn escape(&mut self, rest: &mut Chars<'_>) {
        let Some(c) = rest.next() else { return self.out.push('\\') };
        match c {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' if !self.unicode_classes => self.out.push_str(ascii_class(c)),
            'b' if !self.unicode_classes => self.out.push_str(r"(?-u:\b)"),
            'h' => self.out.push_str(r"[\t\p{Zs}]"),
            'H' => self.out.push_str(r"[^\t\p{Zs}]"),
            'v' => self.out.push_str(r"[\n-\r\x{85}\x{2028}\x{2029}]"),
            'R' => self.out.push_str(r"(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])"),
            'p' | 'P' => self.property(c == 'P', rest),
            'Q' => {
                let (quoted, after) = rest.as_str().split_once(r"\E").unwrap_or((rest.as_str(), ""));
                quoted.chars().for_each(|c| push_literal(c, &mut self.out));
                *rest = after.chars();
            }
            _ if c.is_ascii_alphanumeric() => {
                self.backtracks |= matches!(c, '1'..='9' | 'k' | 'G' | 'Z');
                self.out.extend(['\\', c]);
            }
            _ => push_literal(c, &mut self.out),
        }
    }

    /// Follows `\p` or `\P`.
    fn property(&mut self, negated: bool, rest: &mut Chars<'_>) {
        const POSIX: [&str; 13] = [
            "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank",
            "Cntrl", "XDigit", "Space",
        ];
        let escape = if negated { r"\P" } else { r"\p" };
        let Some((name, after)) = rest.as_str().strip_prefix('{').and_then(|inner| inner.split_once('}'))
        else {
            return self.out.push_str(escape);
        };
        let caret = if negated { "^" } else { "" };
        self.out.push_str(&match name {
            "Alnum" if self.unicode_classes => format!(r"[{caret}\p{{Alphabetic}}\p{{Nd}}]"),
            _ if POSIX.contains(&name) && !self.unicode_classes => {
                format!("[{caret}[:{}:]]", name.to_ascii_lowercase())
            }
            "InCombiningDiacriticalMarks" => format!(r"[{caret}\x{{300}}-\x{{36F}}]"),
            _ => format!("{escape}{{{}}}", name.strip_prefix("Is").unwrap_or(name)),
        });
        *rest = after.chars();
    }
}
