//! A short piece of a timeline, as the field `stretch` holds it.

use indexmap::IndexSet;

/// The version of the text, which is its first item.
const VERSION: u32 = 1;

/// The text is JSON: the version, the names, and for each bar its lane, start, duration and the index of its name.
type Stored<Names> = (u32, Names, Vec<(usize, u64, u64, usize)>);

/// A typical short piece of a job's steady timeline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stretch {
    /// The activities, in the order of their starts.
    pub bars: Vec<Bar>,
}

/// One activity of a [`Stretch`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bar {
    /// Its stream. Those of a stretch are numbered from 0.
    pub lane: usize,
    /// When it began, after the start of the stretch.
    pub start_ns: u64,
    /// How long it ran.
    pub duration_ns: u64,
    /// A kernel's short name, or the `part` of a copy.
    pub name: String,
}

impl Stretch {
    /// Reads the field. Damaged text, and that of another version, gives nothing.
    pub fn parse(text: &str) -> Option<Self> {
        let (VERSION, names, bars): Stored<Vec<String>> = serde_json::from_str(text).ok()? else {
            return None;
        };
        let count = bars.len();
        let bars = bars.into_iter().map(|(lane, start_ns, duration_ns, name)| {
            let name = names.get(name)?.clone();
            (lane < count).then_some(Bar { lane, start_ns, duration_ns, name })
        });
        Some(Self { bars: bars.collect::<Option<_>>()? })
    }

    /// The text of the field.
    pub fn text(&self) -> String {
        let mut names = IndexSet::new();
        let bars = self
            .bars
            .iter()
            .map(|bar| (bar.lane, bar.start_ns, bar.duration_ns, names.insert_full(&bar.name).0))
            .collect();
        let stored: Stored<_> = (VERSION, names, bars);
        serde_json::to_string(&stored).unwrap_or_default()
    }

    /// How many lanes there are.
    pub fn lanes(&self) -> usize {
        self.bars.iter().map(|bar| bar.lane + 1).max().unwrap_or(0)
    }

    /// When the last bar ends.
    pub fn length_ns(&self) -> u64 {
        self.bars.iter().map(|bar| bar.start_ns.saturating_add(bar.duration_ns)).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_is_read_back_and_damaged_text_is_not() {
        let text = r#"[1,["a \"b\"","memset"],[[0,0,5,0],[1,2,9,1],[0,7,1,0]]]"#;
        let stretch = Stretch::parse(text).unwrap();
        assert_eq!((stretch.lanes(), stretch.length_ns(), stretch.bars[2].name.as_str()), (2, 11, "a \"b\""));
        assert_eq!(stretch.text(), text);
        for damaged in ["", "[2,[],[]]", r#"[1,["a"],[[0,0,5,1]]]"#, r#"[1,["a"],[[99,0,5,0]]]"#] {
            assert_eq!(Stretch::parse(damaged), None, "{damaged}");
        }
    }
}
