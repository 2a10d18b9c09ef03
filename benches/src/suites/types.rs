//! Nested, geo-distance and wildcard searches over HTTP, beside OpenSearch.

use anyhow::Result;

use super::OURS;
use super::queries::chosen;
use crate::data::planes;
use crate::engine::Engine;
use crate::lab::{Lab, Layout};
use crate::opensearch;
use crate::program::Program;
use crate::report::{Row, Target};
use crate::searches::Respondent;

pub fn run(lab: &mut Lab, engines: &[Engine]) -> Result<()> {
    let planes = planes::collection(&lab.options)?;
    lab.report.note(planes.description()?);
    let groups = chosen(lab, planes::searches(&planes, lab.options.data.seed)?)?;
    let program = Program::new(lab, Engine::Shardwell)?;
    let (index, server) = (program.load(&planes, Layout::Merged(1))?, program.serve()?);
    let mut respondents = vec![Respondent::new(Engine::Shardwell, server.client.index(&index.name))];
    let peer = Engine::OpenSearch;
    if engines.contains(&peer) {
        respondents
            .push(Respondent::new(peer, opensearch::load_merged(lab.shared_opensearch()?, &planes)?.0));
    }
    let times = lab.ask(&mut respondents, &groups)?.times;
    let judge = |row: Row| row.ratio(peer.name(), OURS).target(Target::AtLeast(2.0));
    lab.report.table("Nested, geo-distance and wildcard searches", times.into_iter().map(judge).collect());
    Ok(())
}
