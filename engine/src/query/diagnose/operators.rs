//! Slips in how clauses are joined. In Lucene's syntax a space means OR, operators take capitals, and AND
//! does not bind more tightly than OR.

use super::doubt::{DoubtKind, Severity};
use super::parts::{Finding, Part};
use super::string::StringCheck;
use crate::query::options::Operator;
use crate::query::string::{Leaf, Occur, quoted};

impl StringCheck<'_> {
    /// `status:closed and team:red` has three clauses, of which any one is enough.
    pub fn check_misspelt_operators(&mut self, group: &[Part]) {
        let is_prose = group.iter().all(|part| part.field.is_none() && part.plain_word().is_some());
        let severity = if is_prose { Severity::Harmless } else { Severity::Warning };
        for (at, part) in group.iter().enumerate().take(group.len().saturating_sub(1)) {
            let span = part.extent.value.clone();
            let written = &self.text[span.clone()];
            let operator = match part.plain_word().map(|_| written.to_lowercase()).as_deref() {
                Some("and" | "&") if at > 0 && part.conjunction.is_none() => "AND",
                Some("or" | "|") if at > 0 && part.conjunction.is_none() => "OR",
                Some("not") => "NOT",
                _ => continue,
            };
            if group[at + 1].conjunction.is_some() {
                continue;
            }
            let around = group[at.saturating_sub(1)].extent.start..group[at + 1].extent.end;
            let problem =
                format!("{written:?} is a word to search for: operators take capitals, as {operator} does");
            let doubt = self.doubt(DoubtKind::Operator, severity, &around, &problem);
            self.report(Finding { doubt, span, replacement: Some(operator.to_owned()) });
        }
    }

    /// `name:red oak` is `red` in `name`, or `oak` anywhere.
    pub fn check_stray_words(&mut self, group: &[Part]) {
        for (at, part) in group.iter().enumerate().filter(|(_, part)| part.names_field()) {
            let field = part.field.and_then(|name| self.examiner.definition.field(name));
            let Some(field) = field.filter(|field| field.is_text() || field.is_keyword()) else {
                continue;
            };
            let Some(Leaf::Words(first)) = part.leaf.as_deref() else { continue };
            let is_stray = |next: &&Part| {
                next.conjunction.is_none()
                    && next.plain_word().is_some()
                    && !self.is_claimed(&next.extent.value)
            };
            let strays: Vec<_> = group[at + 1..].iter().take_while(is_stray).collect();
            let Some(last) = strays.last() else { continue };

            let words: Vec<_> = [first.as_str()]
                .into_iter()
                .chain(strays.iter().filter_map(|part| part.plain_word()))
                .collect();
            let span = part.extent.name..last.extent.end;
            let problem =
                format!("only the first word is searched in {:?}, and the rest in any field", field.name);
            let doubt = self.doubt(DoubtKind::SplitValue, Severity::Warning, &span, &problem);
            let name = &self.text[part.extent.name..part.extent.value.start];
            self.report(Finding {
                doubt,
                span,
                replacement: Some(name.to_owned() + &quoted(&words.join(" "))),
            });
        }
    }

    /// An operator that seems to be missing may only be misspelt, so that check waits for the others.
    pub fn check_grouping(&mut self, group: &[Part], has_other_findings: bool) {
        if self.query.options.words.operator != Operator::Or {
            return;
        }
        if let Some(finding) = self.mixed_operators(group) {
            self.drop_harmless();
            self.report(finding);
        } else if !has_other_findings && self.query.options.minimum_should_match.is_default() {
            self.check_missing_operators(group);
        }
    }

    /// `a AND b OR c` requires `a` and `b`, and `a OR NOT b` requires `a`.
    fn mixed_operators(&self, group: &[Part]) -> Option<Finding> {
        let alternatives: Vec<_> = group.chunk_by(|_, next| next.conjunction != Some(Operator::Or)).collect();
        let is_required =
            |part: &Part| part.conjunction == Some(Operator::And) || part.modifier == Some(Occur::Must);
        let is_negation = |parts: &[Part]| parts.iter().all(|part| part.modifier == Some(Occur::MustNot));
        let problem = if alternatives.len() < 2 {
            return None;
        } else if group.iter().any(is_required) {
            "AND and OR have no precedence, so the clauses beside AND must match and the OR adds nothing"
        } else if alternatives.iter().any(|parts| is_negation(parts)) {
            "NOT excludes from the whole group, whatever the OR beside it"
        } else {
            return None;
        };
        let grouped = |parts: &&[Part]| {
            let text = &self.text[parts[0].extent.start..parts[parts.len() - 1].extent.end];
            if parts.len() > 1 || parts[0].modifier.is_some() { format!("({text})") } else { text.to_owned() }
        };
        let replacement = alternatives.iter().map(grouped).collect::<Vec<_>>().join(" OR ");
        let span = group.first()?.extent.start..group.last()?.extent.end;
        let doubt = self.doubt(DoubtKind::Operator, Severity::Warning, &span, problem);
        let doubt = doubt.advising("parentheses say which clauses belong together");
        Some(Finding { doubt, span, replacement: Some(replacement) })
    }

    /// `status:closed team:red` takes either, and in `+a b` the second decides nothing. Values of one field
    /// are a list, of which any one is plainly meant.
    fn check_missing_operators(&mut self, group: &[Part]) {
        let is_optional = |at: usize| {
            let joins_next = group.get(at + 1).is_some_and(|next| next.conjunction == Some(Operator::And));
            group[at].modifier.is_none() && group[at].conjunction != Some(Operator::And) && !joins_next
        };
        let is_required = |at: usize| !is_optional(at) && group[at].modifier != Some(Occur::MustNot);
        let wanted: Vec<_> =
            (0..group.len()).filter(|&at| group[at].modifier != Some(Occur::MustNot)).collect();
        for pair in wanted.windows(2) {
            let (before, after) = (&group[pair[0]], &group[pair[1]]);
            let is_list = before.field.is_some() && before.field == after.field;
            let problem = match (is_required(pair[0]), is_required(pair[1])) {
                _ if after.conjunction.is_some() => continue,
                (true, true) => continue,
                (false, false) if is_list => continue,
                (false, false) => "no operator joins the clauses, so either one is enough",
                _ => "one clause is required, so the other decides nothing",
            };
            let doubt = self.doubt(
                DoubtKind::Operator,
                Severity::Harmless,
                &(before.extent.start..after.extent.end),
                problem,
            );
            let span = after.extent.start..after.extent.end;
            let replacement = Some(format!("AND {}", &self.text[span.clone()]));
            self.report(Finding { doubt: doubt.advising("write AND or OR between them"), span, replacement });
        }
    }
}
