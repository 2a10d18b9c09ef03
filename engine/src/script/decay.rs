//! The curves by which a score falls with a distance, in `function_score` and in scripts.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Curve {
    Gauss,
    Exp,
    Linear,
}

/// 1 within `offset` of an origin, and `decay` a further `scale` away.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decay {
    curve: Curve,
    offset: f64,
    /// The one parameter of the curve.
    width: f64,
}

impl Decay {
    pub fn new(curve: Curve, scale: f64, offset: f64, decay: f64) -> Result<Self> {
        if !(scale > 0.0 && offset >= 0.0 && decay > 0.0 && decay < 1.0) {
            return Err(Error::argument(
                "a decay needs a scale above 0, an offset of 0 or more, and a decay between 0 and 1",
            ));
        }
        let width = match curve {
            Curve::Gauss => 0.5 * scale * scale / decay.ln(),
            Curve::Exp => decay.ln() / scale,
            Curve::Linear => scale / (1.0 - decay),
        };
        Ok(Self { curve, offset, width })
    }

    pub fn past_offset(&self, distance: f64) -> f64 {
        (distance - self.offset).max(0.0)
    }

    /// At a distance past the offset.
    pub fn at(&self, distance: f64) -> f64 {
        match self.curve {
            Curve::Gauss => (0.5 * distance * distance / self.width).exp(),
            Curve::Exp => (self.width * distance).exp(),
            Curve::Linear => ((self.width - distance) / self.width).max(0.0),
        }
    }
}
