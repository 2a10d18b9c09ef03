//! Slips in the characters of a query string: other quotes, spaces in a field's name, comparisons without
//! their colon, and values that the syntax cuts in two. Each makes one clause into several.

use std::ops::Range;

use super::doubt::{DoubtKind, Severity};
use super::parts::{Finding, Part};
use super::string::StringCheck;
use crate::mapping::Meaning;
use crate::query::string::{Leaf, Literal, escaped, quoted, unspaced_value};

/// Each opening quote that is not Lucene's, and those that may close it.
const OTHER_QUOTES: [(char, &str); 10] = [
    ('\'', "'"),
    ('`', "`'"),
    ('‘', "’'"),
    ('’', "’"),
    ('“', "”\""),
    ('”', "”"),
    ('„', "“”"),
    ('«', "»"),
    ('»', "«"),
    ('「', "」"),
];

/// Each way to write a comparison, longest first, and Lucene's. `!` stands for `NOT`.
const COMPARISONS: [(&str, &str); 10] = [
    (">=", ">="),
    ("<=", "<="),
    ("=>", ">="),
    ("=<", "<="),
    ("!=", "!"),
    ("<>", "!"),
    ("==", ""),
    ("=", ""),
    (">", ">"),
    ("<", "<"),
];

/// No longer name is looked for, so that a long text takes no more than linear time.
const MAX_WORDS_IN_NAME: usize = 12;

/// A quotation, and what it holds.
struct Quotation<'t> {
    length: usize,
    content: &'t str,
}

impl StringCheck<'_> {
    pub fn check_spelling(&mut self, group: &[Part]) {
        for (at, part) in group.iter().enumerate() {
            if self.is_claimed(&(part.extent.start..part.extent.end)) {
                continue;
            }
            let finding = self
                .spaced_name(&group[at..])
                .or_else(|| self.comparison(part))
                .or_else(|| self.other_quotes(part))
                .or_else(|| self.cut_value(part, group.get(at + 1)?))
                .or_else(|| self.minus_as_not(part));
            finding.into_iter().for_each(|finding| self.report(finding));
        }
    }

    fn misspelt(&self, span: Range<usize>, problem: &str, replacement: String) -> Finding {
        let doubt = self.doubt(DoubtKind::Spelling, Severity::Warning, &span, problem);
        Finding { doubt, span, replacement: Some(replacement) }
    }

    /// `Item Name:oak` is the word `Item`, and `oak` in the field `Name`.
    fn spaced_name(&self, parts: &[Part]) -> Option<Finding> {
        let first = parts.first().filter(|part| !part.names_field())?;
        let last = parts.iter().take(MAX_WORDS_IN_NAME).find(|part| part.names_field())?;
        let name_end = last.extent.name + self.text[last.extent.name..last.extent.value.start].rfind(':')?;
        let written = self.text[first.extent.name..name_end].to_lowercase();
        let name = self.examiner.definition.field_names().find(|name| name.to_lowercase() == written)?;
        let problem = format!("the space ends a clause, so the field is not {name:?}");
        let value = &self.text[last.extent.value.clone()];
        let replacement = format!("{}:{value}", escaped(name));
        Some(self.misspelt(first.extent.name..last.extent.value.end, &problem, replacement))
    }

    /// `price < 50`, `status=open`, `price:> 50`.
    fn comparison(&self, part: &Part) -> Option<Finding> {
        let start = part.extent.name;
        let rest = &self.text[start..];
        let name = &rest[..rest.find(|c: char| c.is_whitespace() || "<>=!:".contains(c))?];
        self.examiner.definition.field(name)?;
        let after_name = rest[name.len()..].trim_start();
        let after_colon = after_name.strip_prefix(':').map(str::trim_start);
        let before_operator = after_colon.unwrap_or(after_name);
        let &(written, operator) =
            COMPARISONS.iter().find(|(written, _)| before_operator.starts_with(written))?;
        let after_operator = &before_operator[written.len()..];
        let from_value = after_operator.trim_start();
        let quotation = quotation(from_value, '"', "\"").or_else(|| other_quotation(from_value));
        let is_lucenes =
            after_colon.is_some() && written == operator && from_value.len() == after_operator.len();
        if is_lucenes && quotation.is_none() {
            return None;
        }
        let (length, value) = match quotation {
            Some(Quotation { length, content }) => (length, content),
            None => Some(unspaced_value(from_value))
                .filter(|value| !value.is_empty())
                .map(|value| (value.len(), value))?,
        };
        let name = escaped(name);
        let replacement = match operator {
            "" => format!("{name}:{}", quoted(value)),
            "!" => format!("(NOT {name}:{})", quoted(value)),
            _ => format!("{name}:{}", escaped(&format!("{operator}{value}"))),
        };
        let end = self.text.len() - from_value.len() + length;
        let problem =
            format!("{written} compares nothing: a comparison is written field:>value or field:value");
        Some(self.misspelt(start..end, &problem, replacement))
    }

    /// `name:'red oak'` is `'red` in `name`, or `oak'` anywhere.
    fn other_quotes(&self, part: &Part) -> Option<Finding> {
        const PROBLEM: &str = "only straight double quotes make a phrase";
        let (name, value) = (part.extent.name, part.extent.value.start);
        if let Some(whole) = other_quotation(&self.text[name..]).filter(|_| part.names_field()) {
            // A shell that does not know these quotes has passed them on.
            return Some(self.misspelt(name..name + whole.length, PROBLEM, whole.content.to_owned()));
        }
        if let Some(Leaf::Range(..)) = part.leaf.as_deref() {
            let range = &self.text[part.extent.value.clone()];
            let (opening, closing) =
                OTHER_QUOTES.iter().find(|(opening, _)| range[1..].starts_with(*opening))?;
            let straight = range.replace(|c| c == *opening || closing.contains(c), "\"");
            return Some(self.misspelt(
                name..part.extent.value.end,
                PROBLEM,
                self.text[name..value].to_owned() + &straight,
            ));
        }
        let Quotation { length, content } = other_quotation(&self.text[value..])?;
        Some(self.misspelt(
            name..value + length,
            PROBLEM,
            self.text[name..value].to_owned() + &quoted(content),
        ))
    }

    /// `created:>2024/04/01` is a bound, a regular expression and a word.
    fn cut_value(&self, part: &Part, next: &Part) -> Option<Finding> {
        let is_phrase = |part: &Part| matches!(part.leaf.as_deref(), Some(Leaf::Phrase(..)));
        if part.leaf.is_none() || next.conjunction.is_some() || next.extent.start != part.extent.end {
            return None;
        }
        if is_phrase(part) && is_phrase(next) {
            return None;
        }
        let (name, value) = (part.extent.name, part.extent.value.start);
        let whole = unspaced_value(&self.text[value..]);
        let cut = whole.chars().find(|&c| "/!([{\"".contains(c))?;
        let problem = match cut {
            '/' => "a slash starts a regular expression, and cuts the value into several clauses".to_owned(),
            _ => format!("the {cut} cuts the value into several clauses"),
        };
        // A regular expression swallows the clauses up to the next slash, and they are misread with it.
        let (value_end, end) = (value + whole.len(), next.extent.end.max(value + whole.len()));
        let replacement = [&self.text[name..value], &Literal(whole).spelling(), &self.text[value_end..end]];
        Some(self.misspelt(name..end, &problem, replacement.concat()))
    }

    /// `delay:(-20 OR -30)` is every delay but 20 and 30.
    fn minus_as_not(&self, part: &Part) -> Option<Finding> {
        let field = self.examiner.definition.field(part.field.filter(|_| !part.names_field())?)?;
        let span = part.extent.start..part.extent.value.end;
        let number = Some(&self.text[span.clone()])
            .filter(|text| text.starts_with('-') && text.parse::<f64>().is_ok())?;
        let problem = "the minus means NOT, and is no sign";
        matches!(field.meaning(), Meaning::Number(_)).then(|| self.misspelt(span, problem, quoted(number)))
    }
}

fn other_quotation(text: &str) -> Option<Quotation<'_>> {
    OTHER_QUOTES.iter().find_map(|&(opening, closing)| quotation(text, opening, closing))
}

/// The quotation that `text` starts with. An apostrophe inside a word does not close it.
fn quotation<'t>(text: &'t str, opening: char, closing: &str) -> Option<Quotation<'t>> {
    /// Bounds the search for a closing quote, which each word of a long text could start.
    const MAX_CHARS: usize = 1_000;
    let inner = text.strip_prefix(opening)?;
    let ends_clause = |rest: &str| rest.chars().next().is_none_or(|c| c.is_whitespace() || ")^~".contains(c));
    let is_closing =
        |&(at, c): &(usize, char)| closing.contains(c) && ends_clause(&inner[at + c.len_utf8()..]);
    let (at, quote) = inner.char_indices().take(MAX_CHARS).find(is_closing)?;
    Some(Quotation { length: opening.len_utf8() + at + quote.len_utf8(), content: &inner[..at] })
}
