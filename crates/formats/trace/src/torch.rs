//! The launches among the `traceEvents` that PyTorch's profiler writes.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde_json::Value;

use crate::geometry::Geometry;
use crate::totals::Totals;

/// The top-level key of the events.
pub const EVENTS_KEY: &str = "traceEvents";

/// Reads the array of events into these totals, one event at a time.
pub struct Events<'a>(pub &'a mut Totals);

/// Each kind of event puts its own types into these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    ph: Value,
    cat: Value,
    name: Value,
    dur: Value,
    args: Option<Arguments>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    grid: Value,
    block: Value,
}

impl<'de> DeserializeSeed<'de> for Events<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Events<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element::<Event>()? {
            // Copies, and the annotations that span kernels, have categories of their own.
            let is_kernel =
                event.cat.as_str().is_some_and(|category| category.eq_ignore_ascii_case("kernel"));
            if !is_kernel || event.ph != "X" {
                continue;
            }
            let (Some(name), Some(microseconds @ 0.0..)) = (event.name.as_str(), event.dur.as_f64()) else {
                return Err(de::Error::custom("a kernel lacks its name or duration"));
            };
            self.0.add(name, event.args.as_ref().and_then(geometry), (microseconds * 1000.0).round() as u64);
        }
        Ok(())
    }
}

fn geometry(arguments: &Arguments) -> Option<Geometry> {
    let sizes = |value: &Value| Deserialize::deserialize(value).ok();
    Some(Geometry { grid: sizes(&arguments.grid)?, block: sizes(&arguments.block)? })
}
