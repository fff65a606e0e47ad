//! What a watch says about one measurement.

use records::{Record, field};

/// The device during one measurement. What it could not tell is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// The median clock of its cores.
    pub sm_clock_mhz: Option<u32>,
    /// The energy that the whole device used.
    pub energy_j: Option<f64>,
    /// Why the measurement is in doubt.
    pub disturbed: Option<String>,
}

impl Reading {
    /// Whether `record` already has a reading.
    pub fn is_in(record: &Record) -> bool {
        [field::SM_CLOCK_MHZ, field::ENERGY_J, field::DISTURBED]
            .iter()
            .any(|name| record.text(name).is_some())
    }

    /// Sets those of `sm_clock_mhz`, `energy_j` and `disturbed` that are known.
    pub fn describe(&self, record: &mut Record) {
        if let Some(clock) = self.sm_clock_mhz {
            record.set_number(field::SM_CLOCK_MHZ, clock);
        }
        if let Some(energy) = self.energy_j {
            record.set_number(field::ENERGY_J, format_args!("{energy:.3}"));
        }
        if let Some(reason) = &self.disturbed {
            record.set_text(field::DISTURBED, reason);
        }
    }

    /// The reading of a job on several devices: the lowest clock, the sum of the energies, and the first doubt.
    pub(crate) fn of_several(readings: &[Self]) -> Self {
        if readings.is_empty() {
            return Self::default();
        }
        Self {
            sm_clock_mhz: readings.iter().filter_map(|reading| reading.sm_clock_mhz).min(),
            energy_j: readings.iter().map(|reading| reading.energy_j).sum(),
            disturbed: readings.iter().find_map(|reading| reading.disturbed.clone()),
        }
    }
}
