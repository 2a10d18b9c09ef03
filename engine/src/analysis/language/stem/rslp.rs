//! Viviane Orengo's RSLP stemmer for Portuguese, and its adaptation to Galician. The rules are data.

use std::sync::LazyLock;

use super::word::{Edit, Word};

static PORTUGUESE: LazyLock<Steps> = LazyLock::new(|| Steps::read(include_str!("data/portuguese.txt")));
static GALICIAN: LazyLock<Steps> = LazyLock::new(|| Steps::read(include_str!("data/galician.txt")));

pub(super) fn minimal_portuguese(word: &mut String) {
    PORTUGUESE.run("plural", word);
}

pub(super) fn portuguese(word: &mut String) {
    for step in ["plural", "adverb", "feminine", "augmentative"] {
        PORTUGUESE.run(step, word);
    }
    if !PORTUGUESE.run("noun", word) && !PORTUGUESE.run("verb", word) {
        PORTUGUESE.run("vowel", word);
    }
    word.translate("àáâãäåçèéêëìíîïñòóôõöùúûüýÿ", "aaaaaaceeeeiiiinooooouuuuyy");
}

pub(super) fn minimal_galician(word: &mut String) {
    GALICIAN.run("plural", word);
}

pub(super) fn galician(word: &mut String) {
    for step in ["plural", "unification", "adverb"] {
        GALICIAN.run(step, word);
    }
    while GALICIAN.run("augmentative", word) {}
    if !GALICIAN.run("noun", word) {
        GALICIAN.run("verb", word);
    }
    GALICIAN.run("vowel", word);
    word.translate("áéêíóú", "aeeiou");
}

struct Steps(Vec<(&'static str, Vec<Rule>)>);

struct Rule {
    suffix: &'static str,
    shortest_stem: usize,
    replacement: &'static str,
    /// Whole words, or endings where they begin with a hyphen.
    exceptions: Vec<&'static str>,
}

impl Steps {
    fn read(text: &'static str) -> Self {
        let steps = text.split("\n[").skip(1).filter_map(|step| step.split_once("]\n"));
        Self(steps.map(|(name, rules)| (name, rules.lines().filter_map(Rule::read).collect())).collect())
    }

    /// Applies the step's first rule that fits, and tells whether that changed the word's length.
    fn run(&self, step: &str, word: &mut String) -> bool {
        let mut rules = self.0.iter().filter(|(name, _)| *name == step).flat_map(|(_, rules)| rules);
        rules.find(|rule| rule.fits(word)).is_some_and(|rule| {
            word.swap(rule.suffix, rule.replacement);
            rule.suffix.chars().count() != rule.replacement.chars().count()
        })
    }
}

impl Rule {
    fn read(line: &'static str) -> Option<Self> {
        let mut fields = line.split(' ');
        let (suffix, replacement) = fields.next()?.split_once('>')?;
        let shortest_stem = fields.next()?.parse().ok()?;
        Some(Self { suffix, shortest_stem, replacement, exceptions: fields.collect() })
    }

    fn fits(&self, word: &str) -> bool {
        let excepts = |exception: &&str| {
            exception.strip_prefix('-').map_or(word == *exception, |end| word.ends_with(end))
        };
        word.strip_suffix(self.suffix)
            .is_some_and(|stem| self.shortest_stem == 0 || stem.longer_than(self.shortest_stem - 1))
            && !self.exceptions.iter().any(excepts)
    }
}
