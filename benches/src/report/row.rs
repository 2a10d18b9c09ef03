//! One measure: each contender's figure, a ratio between them, and its target.

use serde::{Deserialize, Serialize};

use crate::engine::Engine;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub measure: String,
    pub unit: String,
    pub values: Vec<(String, f64)>,
    /// Absent when an engine that it needs did not run.
    pub ratio: Option<f64>,
    /// What was divided by what.
    pub basis: String,
    pub target: Option<Target>,
    pub met: Option<bool>,
}

impl Row {
    pub fn new<'a>(measure: &str, unit: &str, values: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        let values = values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Row {
            measure: measure.to_owned(),
            unit: unit.to_owned(),
            values,
            ratio: None,
            basis: String::new(),
            target: None,
            met: None,
        }
    }

    /// A figure for each engine that has one.
    pub fn of_engines<T>(
        measure: &str,
        unit: &str,
        results: &[(Engine, T)],
        figure: impl Fn(&T) -> Option<f64>,
    ) -> Self {
        Row::new(
            measure,
            unit,
            results.iter().filter_map(|(engine, each)| Some((engine.name(), figure(each)?))),
        )
    }

    /// The geometric mean of the rows' ratios.
    pub fn geometric_mean<'a>(measure: &str, rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let logarithms: Vec<f64> = rows.into_iter().filter_map(|row| row.ratio).map(f64::ln).collect();
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        let basis = format!("over {} classes", logarithms.len());
        Row { ratio: (!logarithms.is_empty()).then_some(mean), basis, ..Row::new(measure, "", []) }
    }

    /// The greatest of the rows' ratios, and which row has it.
    pub fn greatest(measure: &str, rows: &[Row]) -> Self {
        let judged = rows.iter().filter_map(|row| Some((row.ratio?, row.measure.clone())));
        let (ratio, basis) = judged.max_by(|a, b| a.0.total_cmp(&b.0)).unzip();
        Row { ratio, basis: basis.unwrap_or_default(), ..Row::new(measure, "", []) }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.ratio.is_none() && self.target.is_none()
    }

    pub fn value(&self, name: &str) -> Option<f64> {
        self.values.iter().find(|(known, _)| known == name).map(|(_, value)| *value)
    }

    pub fn ratio(self, over: &str, under: &str) -> Self {
        let ratio = self.value(over).zip(self.value(under)).map(|(over, under)| over / under);
        Row { ratio, basis: format!("{over} ÷ {under}"), ..self }
    }

    /// How many times faster the first contender is than the fastest of the others.
    pub fn speed_up(self) -> Self {
        let fastest = self.values.iter().skip(1).min_by(|a, b| a.1.total_cmp(&b.1));
        match fastest.cloned().zip(self.values.first().cloned()) {
            Some(((fastest, _), (first, _))) => self.ratio(&fastest, &first),
            None => self,
        }
    }

    pub fn target(self, target: Target) -> Self {
        let met = self.ratio.map(|ratio| match target {
            Target::AtLeast(least) => ratio >= least,
            Target::AtMost(most) => ratio <= most,
        });
        Row { target: Some(target), met, ..self }
    }
}

/// Three significant digits, or all the whole ones.
pub fn figure(value: f64) -> String {
    let decimals = if value >= 100.0 {
        0
    } else if value >= 10.0 {
        1
    } else if value >= 1.0 {
        2
    } else {
        3
    };
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_up_is_against_the_fastest_peer_of_each_class() {
        let win = Row::new("a", "µs", [("ours", 10.0), ("x", 80.0), ("y", 90.0)]).speed_up();
        let loss = Row::new("b", "µs", [("ours", 10.0), ("x", 20.0), ("y", 5.0)]).speed_up();
        assert_eq!((win.ratio, loss.ratio), (Some(8.0), Some(0.5)));
        let mean = Row::geometric_mean("both", [&win, &loss]);
        assert!(mean.ratio.is_some_and(|ratio| (ratio - 2.0).abs() < 1e-9));
        let greatest = Row::greatest("either", &[loss.clone(), win]);
        assert_eq!((greatest.ratio, greatest.basis.as_str()), (Some(8.0), "a"));
        assert_eq!(loss.target(Target::AtLeast(1.0)).met, Some(false));
    }

    #[test]
    fn target_is_not_judged_without_its_peer() {
        let row = Row::new("a", "s", [("ours", 1.0)]).ratio("peer", "ours").target(Target::AtLeast(1.5));
        assert_eq!(row.met, None);
        let worst = Row::greatest("worst", &[row]).target(Target::AtMost(1.0));
        assert!(worst.met.is_none() && !worst.is_empty());
    }
}
