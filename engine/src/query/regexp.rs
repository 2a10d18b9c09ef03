//! Lucene's regular expressions, translated to the syntax of `regex-automata`.

use super::pattern::{Pattern, push_literal};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits::{self, MAX_DEPTH};

/// A class that no character is in.
const NOTHING: &str = "[a&&b]";

/// Which optional operators are on. One that is off is an ordinary character.
#[derive(Clone, Copy, Debug)]
pub(super) struct RegexpFlags(u32);

impl RegexpFlags {
    const INTERSECTION: u32 = 0x01;
    const EMPTY: u32 = 0x04;
    const ANYSTRING: u32 = 0x08;
    const INTERVAL: u32 = 0x20;
    const COMPLEMENT: u32 = 0x1_0000;
    /// As in Lucene 10, this leaves out the complement.
    pub const ALL: Self = Self(0xff);

    pub fn read(options: &mut Object) -> Result<Self> {
        let names = options.string("flags")?.unwrap_or_default();
        let known = [
            ("ALL", Self::ALL.0),
            ("NONE", 0),
            ("INTERSECTION", Self::INTERSECTION),
            ("COMPLEMENT", Self::COMPLEMENT),
            ("EMPTY", Self::EMPTY),
            ("ANYSTRING", Self::ANYSTRING),
            ("INTERVAL", Self::INTERVAL),
        ];
        if names.is_empty() { Ok(Self::ALL) } else { super::options::flags(names, &known).map(Self) }
    }
}

pub(super) fn compile(source: &str, flags: RegexpFlags, ignore_case: bool) -> Result<Pattern> {
    limits::check_pattern(source)?;
    let mut parser = Parser { source, chars: source.chars().collect(), at: 0, flags, ignore_case };
    let regex = if source.is_empty() { String::new() } else { parser.union(0)? };
    if parser.peek().is_some() {
        return Err(parser.error("this \")\" closes nothing"));
    }
    Pattern::regex(&regex, format!("/{source}/"))
}

struct Parser<'a> {
    source: &'a str,
    chars: Vec<char>,
    at: usize,
    flags: RegexpFlags,
    ignore_case: bool,
}

impl Parser<'_> {
    fn union(&mut self, depth: usize) -> Result<String> {
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("the pattern has groups past the limit of {MAX_DEPTH} levels")));
        }
        let mut regex = self.repeat(depth)?;
        loop {
            match self.peek() {
                None | Some(')') => return Ok(regex),
                Some('&') if self.has(RegexpFlags::INTERSECTION) => return Err(unsupported('&')),
                Some('|') => {
                    self.at += 1;
                    regex.push('|');
                }
                Some(_) => {}
            }
            regex += &self.repeat(depth)?;
        }
    }

    fn repeat(&mut self, depth: usize) -> Result<String> {
        let mut regex = self.atom(depth)?;
        while let Some(operator @ ('?' | '*' | '+' | '{')) = self.peek() {
            self.at += 1;
            let count = if operator == '{' { self.repeat_count()? } else { operator.into() };
            regex = format!("(?:{regex}){count}");
        }
        Ok(regex)
    }

    fn repeat_count(&mut self) -> Result<String> {
        let text = self.until('}')?;
        let (least, most) = text.split_once(',').unwrap_or((&text, &text));
        match (least.parse::<u32>(), most.parse::<u32>()) {
            (Ok(least), _) if most.is_empty() => Ok(format!("{{{least},}}")),
            (Ok(least), Ok(most)) if least <= most => Ok(format!("{{{least},{most}}}")),
            _ => Err(self.error("expected a repeat count such as {2}, {2,} or {2,5}")),
        }
    }

    fn atom(&mut self, depth: usize) -> Result<String> {
        Ok(match self.next("something to match")? {
            '.' => ".".into(),
            '#' if self.has(RegexpFlags::EMPTY) => NOTHING.into(),
            '@' if self.has(RegexpFlags::ANYSTRING) => "(?:.*)".into(),
            '~' if self.has(RegexpFlags::COMPLEMENT) => return Err(unsupported('~')),
            '<' if self.has(RegexpFlags::INTERVAL) => self.interval()?,
            '[' => self.class()?,
            '"' => {
                let text = self.until('"')?;
                format!("(?:{})", text.chars().map(|c| self.literal(c)).collect::<String>())
            }
            '(' if self.eat(')') => "(?:)".into(),
            '(' => {
                let inner = self.union(depth + 1)?;
                self.next("\")\"")?;
                format!("(?:{inner})")
            }
            '\\' => match self.named_class()? {
                Some(class) => class.into(),
                None => self.next("a character after \"\\\"").map(|c| self.literal(c))?,
            },
            c => self.literal(c),
        })
    }

    /// The class that the letter after a backslash stands for. Lucene's are ASCII only.
    fn named_class(&mut self) -> Result<Option<&'static str>> {
        let class = match self.peek() {
            Some('d') => "[0-9]",
            Some('D') => "[^0-9]",
            Some('s') => r"[ \t\n\r]",
            Some('S') => r"[^ \t\n\r]",
            Some('w') => "[a-zA-Z_0-9]",
            Some('W') => "[^a-zA-Z_0-9]",
            Some(c) if c.is_ascii_alphabetic() => return Err(self.error(&format!("unknown class \\{c}"))),
            _ => return Ok(None),
        };
        self.at += 1;
        Ok(Some(class))
    }

    fn class(&mut self) -> Result<String> {
        let mut class = String::from(if self.eat('^') { "[^" } else { "[" });
        loop {
            let escaped = self.eat('\\');
            match if escaped { self.named_class()? } else { None } {
                Some(named) => class += named,
                None => self.class_range(&mut class)?,
            }
            if self.eat(']') {
                return Ok(class + "]");
            }
        }
    }

    fn class_range(&mut self, class: &mut String) -> Result<()> {
        let first = self.next("\"]\"")?;
        if !self.eat('-') {
            push_literal(class, first, self.ignore_case);
            return Ok(());
        }
        self.eat('\\');
        let last = self.next("\"]\"")?;
        if last < first {
            return Err(self.error(&format!("the range {first}-{last} runs backwards")));
        }
        push_literal(class, first, false);
        class.push('-');
        push_literal(class, last, false);
        Ok(())
    }

    /// `<1-100>`. Bounds of one length fix the number of digits; otherwise leading zeros are allowed.
    fn interval(&mut self) -> Result<String> {
        let text = self.until('>')?;
        let (first, last) = text.split_once('-').unwrap_or_default();
        let (Ok(a), Ok(b)) = (first.parse::<u32>(), last.parse::<u32>()) else {
            return Err(self.error("expected an interval of numbers such as <1-100>"));
        };
        let (zeros, width) = if first.len() == last.len() { ("", first.len()) } else { ("0*", 0) };
        let (mut from, to) = (u64::from(a.min(b)), u64::from(a.max(b)));
        let mut blocks = Vec::new();
        while from <= to {
            // The largest aligned power of ten that fits: its last digits are free.
            let fits = |free: &u32| from % 10u64.pow(*free) == 0 && from + 10u64.pow(*free) - 1 <= to;
            let free = (1..10).take_while(fits).last().filter(|_| from > 0).unwrap_or(0);
            let digits = format!("{from:0width$}");
            blocks.push(format!("{}[0-9]{{{free}}}", &digits[..digits.len() - free as usize]));
            from += 10u64.pow(free);
        }
        Ok(format!("(?:{zeros}(?:{}))", blocks.join("|")))
    }

    fn literal(&self, c: char) -> String {
        let mut regex = String::new();
        push_literal(&mut regex, c, self.ignore_case);
        regex
    }

    fn until(&mut self, end: char) -> Result<String> {
        let mut text = String::new();
        while !self.eat(end) {
            text.push(self.next(&format!("\"{end}\""))?);
        }
        Ok(text)
    }

    fn has(&self, flag: u32) -> bool {
        self.flags.0 & flag != 0
    }

    fn peek(&self) -> Option<char> {
        self.chars.get(self.at).copied()
    }

    fn eat(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        self.at += usize::from(found);
        found
    }

    fn next(&mut self, expected: &str) -> Result<char> {
        let c = self.peek().ok_or_else(|| self.error(&format!("expected {expected}")))?;
        self.at += 1;
        Ok(c)
    }

    fn error(&self, problem: &str) -> Error {
        let shown = json::brief(&self.source);
        Error::syntax(format!("in the regular expression {shown:?} at column {}: {problem}", self.at + 1))
    }
}

fn unsupported(operator: char) -> Error {
    Error::unsupported(format!("the regular expression operator \"{operator}\" is not supported"))
        .with_hint("combine \"regexp\" queries in a \"bool\"; a backslash makes the character literal")
}
