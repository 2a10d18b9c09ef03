//! `?pretty`. It works on the text, since a parse and a print would respell the numbers in `_source`.

use crate::allowance::{Allowance, MAX_REPLY_BYTES};

/// The memory is asked for in steps of this size.
const STEP_BYTES: usize = 64 << 10;

/// Deeper levels are not indented further, so that the output stays in proportion to the input.
const DEEPEST_INDENT: usize = 32;

/// Lays out valid JSON as Elasticsearch does. `None` if there is no memory for that.
pub fn indent(json: &[u8], allowance: &Allowance) -> Option<Vec<u8>> {
    let (mut out, mut allowed) = (Vec::new(), STEP_BYTES);
    let mut bytes = json.iter().copied().peekable();
    let mut depth = 0_usize;
    while let Some(byte) = bytes.next() {
        while out.len() > allowed {
            allowed += STEP_BYTES;
            allowance.take(STEP_BYTES).ok().filter(|()| allowed <= MAX_REPLY_BYTES)?;
        }
        match byte {
            b'"' => copy_string(&mut bytes, &mut out),
            b'{' | b'[' => {
                out.push(byte);
                while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
                if let Some(closing) = bytes.next_if(|next| matches!(next, b'}' | b']')) {
                    out.extend([b' ', closing]);
                } else {
                    depth += 1;
                    new_line(&mut out, depth);
                }
            }
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                new_line(&mut out, depth);
                out.push(byte);
            }
            b',' => {
                out.push(byte);
                new_line(&mut out, depth);
            }
            b':' => out.extend(b" : "),
            _ if byte.is_ascii_whitespace() => {}
            _ => out.push(byte),
        }
    }
    out.push(b'\n');
    Some(out)
}

fn copy_string(bytes: &mut impl Iterator<Item = u8>, out: &mut Vec<u8>) {
    out.push(b'"');
    while let Some(byte) = bytes.next() {
        out.push(byte);
        match byte {
            b'\\' => out.extend(bytes.next()),
            b'"' => return,
            _ => {}
        }
    }
}

fn new_line(out: &mut Vec<u8>, depth: usize) {
    out.push(b'\n');
    out.resize(out.len() + 2 * depth.min(DEEPEST_INDENT), b' ');
}
