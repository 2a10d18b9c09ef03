//! `shardwell completions`. The script completes commands and flags, and calls back here for the names of indexes
//! and fields.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, Command};
use clap_complete::Shell;

use super::Context;
use crate::backend::{Backend, Directory, Local};
use crate::output::{self, shell_word};

const BASH: &str = r#"
_shardwell_names() {
    local words
    read -ra words <<< "${COMP_LINE:0:COMP_POINT}"
    [[ ${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
    local last=${words[${#words[@]}-1]} name
    COMPREPLY=()
    while IFS= read -r name; do
        # Bash replaces only what follows the last of its separators.
        COMPREPLY+=("${name#"${last%"${last##*[=:@]}"}"}")
    done < <(shardwell completions bash --names -- "${words[@]:1}" 2> /dev/null)
    ((${#COMPREPLY[@]})) || _shardwell "$@"
}
complete -F _shardwell_names -o bashdefault -o default shardwell"#;

/// It replaces the generated function, and keeps that for all else.
const ZSH: &str = r#"functions[_shardwell_flags]=$functions[_shardwell]
_shardwell() {
    local -a names=(${(f)"$(shardwell completions zsh --names -- "${(@)words[2,CURRENT]}" 2> /dev/null)"})
    if (( $#names )); then compadd -a names; else _shardwell_flags "$@"; fi
}

"#;
/// Where the generated script begins to run.
const ZSH_START: &str = r#"if [ "$funcstack[1]" = "_shardwell" ]"#;

const FISH: &str = r#"
complete -c shardwell -a '(shardwell completions fish --names -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2> /dev/null)'"#;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "In bash, zsh and fish, it completes the names of indexes and fields too.

Examples:
  source <(shardwell completions bash)
  shardwell completions fish > ~/.config/fish/completions/shardwell.fish")]
pub struct Args {
    shell: Shell,

    /// Print the names that may complete the last of the words
    #[arg(long, hide = true)]
    names: bool,

    /// A command line up to the cursor, without the program
    #[arg(last = true, hide = true, requires = "names")]
    words: Vec<String>,
}

pub fn run(context: &Context, args: Args, mut program: Command) -> Result<ExitCode> {
    if args.names {
        program.build();
        Line::read(&program, &args.words).names(context)?.iter().try_for_each(output::print)?;
        return Ok(ExitCode::SUCCESS);
    }
    // The generator panics on a failed write, so it does not get standard output itself.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "shardwell", &mut script);
    let script = String::from_utf8(script)?;
    output::print(match args.shell {
        Shell::Bash => script + BASH,
        Shell::Zsh => script.trim_end().replace(ZSH_START, &format!("{ZSH}{ZSH_START}")),
        Shell::Fish => script + FISH,
        _ => script.trim_end().to_owned(),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// What is known of a command line that is still being typed.
#[derive(Default)]
struct Line<'a> {
    data: Option<PathBuf>,
    index: Option<&'a str>,
    /// What the last word is a value of.
    argument: Option<&'a Arg>,
    last: &'a str,
}

impl<'a> Line<'a> {
    fn read(mut command: &'a Command, words: &'a [String]) -> Self {
        let (last, before) =
            words.split_last().map_or(("", &[][..]), |(last, before)| (last.as_str(), before));
        let (mut line, mut operands, mut flag) = (Self { last, ..Self::default() }, 0, None::<&Arg>);
        for word in before {
            if let Some(flag) = flag.take() {
                line.note(flag, word);
            } else if let Some(given) = word.strip_prefix("--") {
                let (name, value) =
                    given.split_once('=').map_or((given, None), |(name, value)| (name, Some(value)));
                let known = command.get_arguments().find(|arg| arg.get_long() == Some(name));
                known.zip(value).into_iter().for_each(|(arg, value)| line.note(arg, value));
                flag = known.filter(|arg| {
                    value.is_none() && arg.get_action().takes_values() && !arg.is_require_equals_set()
                });
            } else if let Some(inner) = command.find_subcommand(word).filter(|_| operands == 0) {
                command = inner;
            } else {
                command.get_positionals().nth(operands).into_iter().for_each(|arg| line.note(arg, word));
                operands += 1;
            }
        }
        line.argument =
            flag.or_else(|| command.get_positionals().nth(operands).filter(|_| !last.starts_with('-')));
        line
    }

    fn note(&mut self, argument: &Arg, value: &'a str) {
        match argument.get_id().as_str() {
            "data" => self.data = Some(value.into()),
            "index" => self.index = Some(value),
            _ => {}
        }
    }

    fn names(&self, context: &Context) -> Result<Vec<String>> {
        let Some(argument) = self.argument else { return Ok(Vec::new()) };
        let directory = Directory::new(self.data.as_deref().unwrap_or(context.data()), String::new());
        let takes_field = argument
            .get_value_names()
            .is_some_and(|names| names.iter().any(|name| name.starts_with("FIELD")));
        let names: Vec<_> = match (argument.get_id().as_str(), self.index) {
            ("index" | "alias", _) => {
                let aliases = directory.catalog().aliases()?;
                directory
                    .catalog()
                    .names()?
                    .into_iter()
                    .chain(aliases.iter().map(|(alias, ..)| alias.to_owned()))
                    .collect()
            }
            (id, Some(index)) if takes_field || id == "query" => {
                let colon = if takes_field { "" } else { ":" };
                Local::new(directory, index.to_owned())
                    .fields()?
                    .names()
                    .map(|name| format!("{name}{colon}"))
                    .collect()
            }
            _ => Vec::new(),
        };
        // In a list, the last item is completed. A name that a shell would act on is not offered.
        let (listed, typed) = self.last.split_at(self.last.rfind(',').map_or(0, |comma| comma + 1));
        let mut names: Vec<_> =
            names.iter().filter(|name| name.starts_with(typed) && shell_word(name) == **name).collect();
        names.dedup();
        Ok(names.into_iter().map(|name| format!("{listed}{name}")).collect())
    }
}
