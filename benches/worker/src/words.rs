//! Unicode word boundaries, as Lucene's and shardwell's standard tokenizers find them.

use std::str::SplitAsciiWhitespace;

use unicode_segmentation::{UnicodeSegmentation, UnicodeWords};

/// The words of a text. Most stand alone between spaces, and skip the boundary rules.
pub struct Words<'a> {
    spans: SplitAsciiWhitespace<'a>,
    within_span: Option<UnicodeWords<'a>>,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        Words { spans: text.split_ascii_whitespace(), within_span: None }
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            if let Some(word) = self.within_span.as_mut().and_then(Iterator::next) {
                return Some(word);
            }
            self.within_span = None;
            let span = self.spans.next()?;
            let bare = span.strip_suffix([',', '.', ';', ':']).unwrap_or(span);
            if !bare.is_empty() && bare.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                return Some(bare);
            }
            self.within_span = Some(span.unicode_words());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcut_finds_the_same_words_as_the_full_rules() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "aB1  .,;:'_-é木\n".chars().collect();
        for _ in 0..5000 {
            let text: String = (0..12).filter_map(|_| random.choice(&alphabet)).collect();
            assert!(Words::new(&text).eq(text.unicode_words()), "{text:?}");
        }
    }
}
