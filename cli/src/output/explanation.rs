//! How a score was computed, in a line for each match or as the whole tree.

use shardwell_remote::reply::Explanation;

use super::text::safe;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Detail {
    /// What each word adds
    #[default]
    Short,
    /// Every step
    Full,
}

impl Detail {
    pub(super) fn lines(self, explanation: &Explanation) -> Vec<String> {
        let mut lines = Vec::new();
        match self {
            Self::Short => summarise(explanation, 0, &mut lines),
            Self::Full => spell_out(explanation, 0, &mut lines),
        }
        lines
    }
}

fn spell_out(explanation: &Explanation, depth: usize, lines: &mut Vec<String>) {
    lines.push(format!("{}{} = {}", "  ".repeat(depth), explanation.value, safe(&explanation.description)));
    explanation.details.iter().for_each(|detail| spell_out(detail, depth + 1, lines));
}

/// Sums are opened, and of a maximum only the winner counts. The descriptions are Lucene's.
fn summarise(node: &Explanation, depth: usize, lines: &mut Vec<String>) {
    let Explanation { value, description, details, .. } = node;
    let mut say = |what: &str| lines.push(format!("{}{value:.3}  {}", "  ".repeat(depth), safe(what)));
    if let Some(term) = description.strip_prefix("weight(") {
        let term = term.rsplit_once(')').map_or(term, |(term, _)| term);
        let factor = |name: &str| factor(node, name).map(|value| format!("{name} {value:.2}"));
        let factors: Vec<_> = ["idf", "tf"].into_iter().filter_map(factor).collect();
        say(&if factors.is_empty() { term.to_owned() } else { format!("{term} ({})", factors.join(", ")) });
    } else if description == "sum of:" {
        details.iter().for_each(|detail| summarise(detail, depth, lines));
    } else if description == "max of:" {
        details
            .iter()
            .max_by(|a, b| a.value.total_cmp(&b.value))
            .into_iter()
            .for_each(|best| summarise(best, depth, lines));
    } else {
        say(description);
        details.iter().for_each(|detail| summarise(detail, depth + 1, lines));
    }
}

fn factor(node: &Explanation, name: &str) -> Option<f32> {
    let is_named = node.description.split(',').next() == Some(name);
    is_named.then_some(node.value).or_else(|| node.details.iter().find_map(|detail| factor(detail, name)))
}
