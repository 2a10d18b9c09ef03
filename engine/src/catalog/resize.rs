//! Elasticsearch's `_split`, `_shrink` and `_clone`, which are all a reindex to a new index here.

use serde_json::Value;

use super::{AliasOptions, Catalog, CatalogChange};
use crate::error::Result;
use crate::json::Object;
use crate::manifest::check_vacant;
use crate::mapping::flatten_settings;
use crate::reindex::{ReindexOptions, ReindexReport};
use crate::writer::WriterOptions;

impl Catalog {
    /// Copies the last commit of an index to a new one, with any number of shards. `body` may have `aliases`,
    /// and `settings` that replace the source's. `shards` holds if those do not have a number. Templates have no
    /// say, as in Elasticsearch.
    pub fn resize(
        &self,
        source: &str,
        target: &str,
        body: &Value,
        shards: Option<u32>,
        resources: &WriterOptions,
    ) -> Result<ReindexReport> {
        let source = self.resolve_for_reading(source)?;
        source.check_whole("a copy of the whole index")?;
        let path = self.path_for_new(target)?;
        check_vacant(&self.dir.child(target)).map_err(|error| error.about(target))?;

        let mut body = body.clone();
        let (mut aliases, mut change) = (self.aliases()?, CatalogChange::default());
        for (alias, options) in AliasOptions::take_from(&mut body)? {
            options.check()?;
            aliases.add(&alias, target, options.clone());
            change = change.add_alias(target, &alias, options);
        }
        aliases.check(|alias| alias == target || self.contains(alias))?;
        let mut sections = Object::new("resize", &body)?;
        let settings = sections.get("settings").map(flatten_settings).transpose()?.unwrap_or_default();
        sections.finish(&["mappings"])?;

        let shards = shards.filter(|_| !settings.contains_key("number_of_shards"));
        let options = shards.map_or_else(ReindexOptions::default, ReindexOptions::shards);
        let options = options.to(path).body(body.to_string()).writer(resources.clone());
        let report = self.open(&source.name)?.reindex(&options, |_| {})?;
        self.apply(&change).map(|()| report)
    }
}
