//! `shardwell man`.

use std::process::ExitCode;

use anyhow::Result;
use clap_mangen::Man;

use crate::output;

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell man | man -l -
  shardwell man > ~/.local/share/man/man1/shardwell.1")]
pub struct Args {}

/// One page, with a section for each command.
pub fn run(program: clap::Command) -> Result<ExitCode> {
    let (mut page, whole) = (Vec::new(), Man::new(program.clone()));
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_description_section(&mut page)?;
    whole.render_options_section(&mut page)?;
    let mut page = String::from_utf8(page)? + &examples(&program);
    // A command's flags may refer to these, which the first section has shown.
    let shared = program.get_arguments().filter(|flag| flag.is_global_set());
    let shared: Vec<_> = shared.map(|flag| flag.clone().global(false).hide(true)).collect();
    for command in program.get_subcommands() {
        page += &section("shardwell", command, &shared)?;
    }
    output::print(page.trim_end())?;
    Ok(ExitCode::SUCCESS)
}

fn section(parent: &str, command: &clap::Command, shared: &[clap::Arg]) -> Result<String> {
    let name = format!("{parent} {}", command.get_name());
    let (mut text, man) = (Vec::new(), Man::new(command.clone().bin_name(&name).args(shared)));
    man.render_synopsis_section(&mut text)?;
    man.render_description_section(&mut text)?;
    man.render_options_section(&mut text)?;
    let mut section =
        format!(".SH \"{}\"\n", name.to_uppercase()) + &String::from_utf8(text)?.replace("\n.SH ", "\n.SS ");
    section += &examples(command);
    for inner in command.get_subcommands() {
        section += &self::section(&name, inner, shared)?;
    }
    Ok(section)
}

/// The text under a command's help, with its lines and its columns as they are.
fn examples(command: &clap::Command) -> String {
    let line =
        |line: &str| format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq"));
    let block = |text: String| format!(".PP\n.nf\n{}.fi\n", text.lines().map(line).collect::<String>());
    command.get_after_help().map(ToString::to_string).map(block).unwrap_or_default()
}
