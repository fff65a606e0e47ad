//! The distinct hosts and devices on which samples were measured.

use devices::{Kind, Label};
use indexmap::IndexSet;

/// A place's number among all that were read.
pub type PlaceId = u32;

/// This many places are compared one by one before hashing, which saves copying their names for each sample.
const SEARCHED_FIRST: usize = 16;

/// Each place is a host, a device and a device name, as far as the records give them.
#[derive(Default)]
pub struct Places {
    all: IndexSet<[Option<String>; 3]>,
    /// The distinct device names.
    models: IndexSet<String>,
}

impl Places {
    /// The number of a place, which is added if it is new.
    pub fn id(&mut self, host: Option<&str>, device: Option<&str>, device_name: Option<&str>) -> PlaceId {
        // CPU slots are not tied to cores, so all are one device.
        let is_cpu = device.and_then(Label::kind_in) == Some(Kind::Cpu);
        let device = if is_cpu { Some(Kind::Cpu.name()) } else { device };
        let place = [host, device, device_name];
        let mut first = self.all.iter().take(SEARCHED_FIRST);
        let index = match first.position(|known| known.iter().map(Option::as_deref).eq(place)) {
            Some(index) => index,
            None => {
                self.models.extend(device_name.map(str::to_owned));
                self.all.insert_full(place.map(|text| text.map(str::to_owned))).0
            }
        };
        index as PlaceId
    }

    /// Whether two places are known to differ. What only one of them records does not count.
    pub fn differ(&self, a: PlaceId, b: PlaceId) -> bool {
        let mut fields = self.all[a as usize].iter().zip(&self.all[b as usize]);
        fields.any(|pair| matches!(pair, (Some(a), Some(b)) if a != b))
    }

    /// All that is known of a place, for a message.
    pub fn describe(&self, place: PlaceId) -> String {
        let known: Vec<&str> = self.all[place as usize].iter().flatten().map(String::as_str).collect();
        known.join(" ")
    }

    /// The distinct device names, in the order in which they were read.
    pub fn device_names(&self) -> Vec<&str> {
        self.models.iter().map(String::as_str).collect()
    }

    /// Whether the records name more than one model of device.
    pub fn has_several_models(&self) -> bool {
        self.models.len() > 1
    }

    /// The device's name, such as `NVIDIA H100`.
    pub fn model(&self, place: PlaceId) -> Option<&str> {
        let [_, _, name] = &self.all[place as usize];
        name.as_deref()
    }

    /// The device's label, such as `cuda:1`.
    pub fn device(&self, place: PlaceId) -> Option<&str> {
        let [_, device, _] = &self.all[place as usize];
        device.as_deref()
    }
}
