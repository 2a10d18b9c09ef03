//! Members that move to another level: down to their nested objects, or up to what they are nested in.

use super::members::{Batcher, Matching, Members, Visitor};
use super::pass::Share;
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::segment::Descent;

/// In each parent bucket, what its members hold or are held by at another level.
pub(super) struct AtLevel<'a> {
    pub parent: &'a dyn Members,
    /// Everything at that level.
    pub level: Matching<'a>,
}

impl Members for AtLevel<'_> {
    fn root(&self) -> &Matching<'_> {
        &self.level
    }

    fn buckets(&self) -> usize {
        self.parent.buckets()
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        let (here, there) = (self.level.searched, self.parent.root().searched);
        let Some(origin) = there.place_of(here, share.segment) else { return Ok(()) };
        let (to, from) = (here.segments()[share.segment], there.segments()[origin]);
        Batcher::run(visitor, |out| match (Descent::new(from, &to.path)?, Descent::new(to, &from.path)?) {
            (Some(descent), _) => self.descend(share.at(origin), &descent, out),
            (None, Some(descent)) => self.ascend(share.at(origin), &descent, out),
            (None, None) => Ok(()),
        })
    }
}

impl AtLevel<'_> {
    fn descend(&self, origin: Share, descent: &Descent, out: &mut Batcher) -> Result<()> {
        self.parent.visit(origin, &mut |docs, mut buckets| {
            for repeats in docs.chunk_by(DocId::eq) {
                let own = buckets.split_off(..repeats.len()).unwrap_or_default();
                for object in descent.objects_of(repeats[0].alone()).docs() {
                    own.iter().for_each(|&bucket| out.push(object, bucket));
                }
            }
            // The next batch may begin with the same document, and a batch must ascend.
            out.flush();
        })
    }

    fn ascend(&self, origin: Share, descent: &Descent, out: &mut Batcher) -> Result<()> {
        let mut last_in = vec![DocId::END; self.buckets()];
        self.parent.visit(origin, &mut |objects, buckets| {
            for (&object, &bucket) in objects.iter().zip(buckets) {
                let parent = descent.parent_of(object);
                if std::mem::replace(&mut last_in[bucket as usize], parent) != parent {
                    out.push(parent, bucket);
                }
            }
            out.flush();
        })
    }
}
