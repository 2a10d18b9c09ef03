//! The `uax_url_email` tokenizer: the standard one, but URLs and email addresses stay whole.
//!
//! Without a scheme, only a name that ends in one of IANA's top-level domains counts as a host, which tells
//! `example.org` from `notes.txt`.

use std::ops::Range;
use std::sync::LazyLock;

use crate::analysis::pattern::Longest;
use crate::analysis::tokens::{Span, TokenType, Tokens};
use crate::analysis::words;

const MAILTO: &str = "mailto";

struct Grammar {
    with_scheme: Longest,
    /// What precedes the host in an email address, with the `@`.
    mailbox: Longest,
    domain: Longest,
    dotted_address: Longest,
    bracketed_address: Longest,
    /// A port, a path, a query and a fragment, each optional.
    after_host: Longest,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let label = "[A-Za-z0-9](?:[-A-Za-z0-9]*[A-Za-z0-9])?";
    let domain = format!(r"{label}(?:\.{label})*");
    let bracketed_address = r"\[[0-9A-Fa-f:.]+\]";
    let plain = r"[-._~A-Za-z0-9!$&'()*+,;=]|%[0-9A-Fa-f]{2}";
    let path = "(?:/(?:[-._~A-Za-z0-9:;&=@]|%[0-9A-Fa-f]{2})*)*";
    let after_host = format!(r"(?::[0-9]{{1,5}})?{path}(?:\?(?:{plain}|[:@/?])*)?(?:#(?:{plain}|[:@/?])*)?");
    let authority = format!("(?:(?:{plain}|:)+@)?(?:{domain}|{bracketed_address})");
    let atom = r"[A-Za-z0-9!#$%&'*+\-/=?^_`{|}~]+";
    let compile = |source: &str| Longest::new(source).expect("the pattern is valid");
    Grammar {
        with_scheme: compile(&format!(
            "(?i-u:https?|ftp)://{authority}{after_host}|(?i-u:file)://(?:{domain})?{after_host}"
        )),
        mailbox: compile(&format!(r#"(?:{atom}|"[ !#-~]*")(?:\.{atom})*@"#)),
        domain: compile(&domain),
        dotted_address: compile(&["(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"; 4].join(r"\.")),
        bracketed_address: compile(bracketed_address),
        after_host: compile(&after_host),
    }
});

impl Grammar {
    /// The length and type of the URL or email address that `text` starts with.
    fn address(&self, text: &str) -> Option<(usize, TokenType)> {
        let email = self.mailbox.end_from(text, 0).and_then(|host| {
            self.known_host_end(text, host).or_else(|| self.bracketed_address.end_from(text, host))
        });
        let bare_host = || self.known_host_end(text, 0).or_else(|| self.dotted_address.end_from(text, 0));
        let url = self.with_scheme.end_from(text, 0).or_else(|| self.after_host.end_from(text, bare_host()?));
        let found = [email.map(|end| (end, TokenType::Email)), url.map(|end| (end, TokenType::Url))];
        found.into_iter().flatten().max_by_key(|&(end, _)| end)
    }

    /// By the word rules alone, `mailto:jo` would be one word and take the start of the address with it.
    fn starts_with_mailto(&self, text: &str) -> bool {
        let after_scheme =
            text.split_at_checked(MAILTO.len()).filter(|(scheme, _)| scheme.eq_ignore_ascii_case(MAILTO));
        let address = after_scheme.and_then(|(_, rest)| self.address(rest.strip_prefix(':')?));
        matches!(address, Some((_, TokenType::Email)))
    }

    /// The end of the longest name from `start` that ends in a top-level domain, and perhaps a dot.
    fn known_host_end(&self, text: &str, start: usize) -> Option<usize> {
        let mut host = &text[start..self.domain.end_from(text, start)?];
        loop {
            let (before, last) = host.rsplit_once('.')?;
            if tld::exist_case_insensitive(last) {
                let end = start + host.len();
                let goes_on = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
                let has_final_dot =
                    text[end..].strip_prefix('.').is_some_and(|rest| !rest.starts_with(goes_on));
                return Some(end + usize::from(has_final_dot));
            }
            host = before;
        }
    }
}

pub(in crate::analysis) fn tokenize(text: &str, max_length: usize, out: &mut Tokens) {
    let mut push =
        |range: Range<usize>, kind| out.spans.push(Span { kind, ..Span::verbatim(range, out.spans.len()) });
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        // Addresses are ASCII, so their bytes count as characters.
        let reach = &rest[..rest.floor_char_boundary(max_length)];
        let word_length = if GRAMMAR.starts_with_mailto(reach) { MAILTO.len() } else { max_length };
        let word = words::at_start(rest, word_length).map(|(length, kind)| (length, TokenType::Word(kind)));
        let address = GRAMMAR.address(reach);
        match [word, address].into_iter().flatten().max_by_key(|&(length, _)| length) {
            Some((length, kind)) => {
                push(at..at + length, kind);
                at += length;
            }
            None => at += first.len_utf8(),
        }
    }
}
