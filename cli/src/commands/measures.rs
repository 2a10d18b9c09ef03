//! The flags `--sum`, `--avg` and so on. They are written out, since derived ones would lose their order.

use clap::{Arg, ArgAction, ArgMatches, Command};
use shardwell_remote::Measure;

/// Each with its field, in the order given.
#[derive(Default)]
pub struct Measures(pub Vec<(Measure, String)>);

impl clap::Args for Measures {
    fn augment_args(command: Command) -> Command {
        let flag = |measure: Measure| {
            let what = match measure {
                Measure::Sum => "the sum",
                Measure::Avg => "the mean",
                Measure::Min => "the least value",
                Measure::Max => "the greatest value",
                Measure::Median => "the median",
                _ => "the number of different values",
            };
            let flag =
                Arg::new(measure.name()).long(measure.name()).value_name("FIELD").action(ArgAction::Append);
            flag.help(format!("Show {what} of a field (repeatable)")).help_heading("Groups")
        };
        command.args(Measure::ALL.map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Measures {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for measure in Measure::ALL {
            let (places, fields) =
                (matches.indices_of(measure.name()), matches.get_many::<String>(measure.name()));
            let each = places.into_iter().flatten().zip(fields.into_iter().flatten());
            given.extend(each.map(|(place, field)| (place, (measure, field.clone()))));
        }
        given.sort_by_key(|(place, _)| *place);
        Ok(Self(given.into_iter().map(|(_, measure)| measure).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|measures| *self = measures)
    }
}
