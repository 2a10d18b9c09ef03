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

/// The flags that the translation itself applies. They hold to the end of the group that they are set in.
#[derive(Clone, Copy, Default)]
struct Modes {
    dot_matches_all: bool,
    unicode_classes: bool,
}

#[derive(Default)]
pub(super) struct Translator {
    pub out: String,
    pub backtracks: bool,
    literal: bool,
    modes: Modes,
    /// Those outside each open group.
    outer_modes: Vec<Modes>,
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
                "DOTALL" => this.modes.dot_matches_all = true,
                "LITERAL" => this.literal = true,
                // Case is always ignored by Unicode's rules.
                "UNICODE_CASE" => {}
                "UNICODE_CHARACTER_CLASS" | "UNICODE_CHAR_CLASS" => this.modes.unicode_classes = true,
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
                ')' => {
                    self.modes = self.outer_modes.pop().unwrap_or(self.modes);
                    self.out.push(c);
                }
                '.' if self.modes.dot_matches_all => self.out.push_str("(?s:.)"),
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

    /// Follows `(`.
    fn group(&mut self, rest: &mut Chars<'_>) {
        self.out.push('(');
        self.outer_modes.push(self.modes);
        let Some(inner) = rest.as_str().strip_prefix('?') else { return };
        self.backtracks |= ["=", "!", "<=", "<!", ">"].iter().any(|opening| inner.starts_with(opening));
        let is_flag = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'-';
        let (flags, after) = inner.split_at(inner.bytes().take_while(is_flag).count());
        self.out.push('?');
        self.set_flags(flags);
        *rest = after.chars();
        // Flags alone open no group.
        if after.starts_with(')') {
            self.out.extend(rest.next());
            self.outer_modes.pop();
        }
    }

    /// Takes flags such as `is-m`.
    fn set_flags(&mut self, flags: &str) {
        let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
        let switched = |was_on: bool, flag: char| (was_on || on.contains(flag)) && !off.contains(flag);
        self.modes = Modes {
            dot_matches_all: switched(self.modes.dot_matches_all, 's'),
            unicode_classes: switched(self.modes.unicode_classes, 'U'),
        };
        // Java's `u` and `U` mean other things here, where `u` is always on and can stand for no flag.
        let [on, off] = [on, off].map(|flags| flags.replace(['u', 'U'], ""));
        match (&*on, &*off) {
            ("", "") if !flags.is_empty() => self.out.push('u'),
            (on, "") => self.out.push_str(on),
            (on, off) => self.out.extend([on, "-", off]),
        }
    }

    fn escape(&mut self, rest: &mut Chars<'_>) {
        let Some(c) = rest.next() else { return self.out.push('\\') };
        match c {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' if !self.modes.unicode_classes => {
                self.out.push_str(ascii_class(c))
            }
            'b' if !self.modes.unicode_classes => self.out.push_str(r"(?-u:\b)"),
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
            "Alnum" if self.modes.unicode_classes => format!(r"[{caret}\p{{Alphabetic}}\p{{Nd}}]"),
            _ if POSIX.contains(&name) && !self.modes.unicode_classes => {
                format!("[{caret}[:{}:]]", name.to_ascii_lowercase())
            }
            "InCombiningDiacriticalMarks" => format!(r"[{caret}\x{{300}}-\x{{36F}}]"),
            _ => format!("{escape}{{{}}}", name.strip_prefix("Is").unwrap_or(name)),
        });
        *rest = after.chars();
    }
}
