//! A place in a text, from which only so many UTF-16 units can be seen.

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
    pub units_left: usize,
}

impl Cursor<'_> {
    pub fn next(self) -> Option<(char, Self)> {
        let mut chars = self.rest.chars();
        let c = chars.next()?;
        Some((c, Self { rest: chars.as_str(), units_left: self.units_left.checked_sub(c.len_utf16())? }))
    }

    pub fn take(self, wanted: impl Fn(char) -> bool) -> Option<Self> {
        self.next().filter(|&(c, _)| wanted(c)).map(|(_, after)| after)
    }

    pub fn skip(mut self, wanted: impl Fn(char) -> bool) -> Self {
        while let Some(after) = self.take(&wanted) {
            self = after;
        }
        self
    }
}
