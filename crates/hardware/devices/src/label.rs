//! The name of a device in records and in a job's environment.

use std::fmt;

use crate::kind::Kind;

/// A kind of device, and which of that kind's devices are meant: `cuda:1`, or `cuda:0,1` for several.
///
/// A kind alone, as in `cuda`, is the label of a device that no pool has leased, whose place is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    kind: Kind,
    places: Vec<String>,
}

impl Label {
    /// The label of the devices at `places`. See [`Device::place`](crate::Device::place).
    pub fn new(kind: Kind, places: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { kind, places: places.into_iter().map(Into::into).collect() }
    }

    /// The label that `text` spells. Other text, such as a device's name in a foreign log, gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, places) = split(text)?;
        Some(Self::new(kind, places.split(',').map(str::trim).filter(|place| !place.is_empty())))
    }

    /// The kind in the label that `text` spells. Unlike [`Label::parse`], this does not allocate.
    pub fn kind_in(text: &str) -> Option<Kind> {
        split(text).map(|(kind, _)| kind)
    }

    /// The family of its devices.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The place of each of its devices: an index, or a mask entry such as a UUID if the index is unknown.
    pub fn places(&self) -> &[String] {
        &self.places
    }

    /// The device's index on its machine, if the label names exactly one device and names it by index.
    pub fn index(&self) -> Option<u32> {
        match self.places.as_slice() {
            [place] => place.parse().ok(),
            _ => None,
        }
    }
}

/// The kind that `text` starts with, and what follows its colon.
pub(crate) fn split(text: &str) -> Option<(Kind, &str)> {
    let (kind, rest) = text.split_once(':').unwrap_or((text, ""));
    Some((Kind::parse(kind)?, rest))
}

impl From<Kind> for Label {
    fn from(kind: Kind) -> Self {
        Self { kind, places: Vec::new() }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.places.is_empty() {
            return write!(out, "{}", self.kind);
        }
        write!(out, "{}:{}", self.kind, self.places.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_of_any_kind_prints_as_it_was_written() {
        for &kind in Kind::ALL {
            for (rest, count, index) in
                [("", 0, None), (":3", 1, Some(3)), (":0,1", 2, None), (":MIG-GPU-1a/2/0", 1, None)]
            {
                let text = format!("{kind}{rest}");
                let label = Label::parse(&text).unwrap();
                assert_eq!((label.kind(), label.places().len(), label.index()), (kind, count, index));
                assert_eq!(Label::kind_in(&text), Some(kind));
                assert_eq!(label.to_string(), text);
            }
        }
    }

    #[test]
    fn text_that_starts_with_no_kind_is_no_label() {
        for text in ["", "0", ":0", "hip:0", "cpus:0", "NVIDIA H100"] {
            assert_eq!(Label::parse(text), None, "{text}");
        }
    }
}
