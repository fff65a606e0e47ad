//! Keeps the samples of different device models apart.

use indexmap::IndexSet;

use crate::load::pairing::Paired;
use crate::load::{Places, Series};
use crate::model::{Note, Side, Sides};

/// The samples of one case and part that may be compared with each other.
pub struct OnModel<'a> {
    pub paired: Paired,
    /// The model on which all of them were measured, if there is one.
    pub model: Option<&'a str>,
    /// Whether the case also has samples to compare on another model.
    pub is_one_of_several: bool,
    /// The models of each side, if they have none in common. The samples then say nothing about the code.
    pub mismatch: Option<Sides<String>>,
    pub notes: Vec<Note>,
}

/// Samples without a model are a model of their own where there are several.
const UNNAMED: &str = "an unnamed device";

/// Splits a case by the models that both sides ran on. Sides with none in common stay whole.
pub fn split<'a>(paired: Paired, places: &'a Places, warnings: &mut IndexSet<String>) -> Vec<OnModel<'a>> {
    let whole = |paired, model| OnModel {
        paired,
        model,
        is_one_of_several: false,
        mismatch: None,
        notes: Vec::new(),
    };
    // A failure is the verdict on every model.
    if !places.has_several_models() || paired.new.failure.is_some() {
        return vec![whole(paired, None)];
    }
    let [old, new] = [&paired.old, &paired.new].map(|series| models_of(series, places));
    let named: Vec<&str> = old.union(&new).copied().filter(|&model| model != UNNAMED).collect();
    if named.len() < 2 {
        return vec![whole(paired, named.first().copied())];
    }
    let common: Vec<&str> = new.intersection(&old).copied().collect();
    if common.is_empty() {
        let mismatch = Some(Sides { old, new }.map(|models| Vec::from_iter(models).join(" and ")));
        return vec![OnModel { mismatch, ..whole(paired, None) }];
    }

    let mut notes = Vec::new();
    for (side, own, other) in [(Side::Old, &old, &new), (Side::New, &new, &old)] {
        let name = side.in_capitals();
        for model in own.difference(other) {
            notes.push(Note::ModelOfOneSide { model: model.to_string(), side });
            warnings.insert(format!("some cases ran on {model} only in {name}, and were not compared there"));
        }
    }
    let on_model = |&model: &&'a str| {
        let mut paired = paired.clone();
        for series in [&mut paired.old, &mut paired.new] {
            series.retain(|sample| places.model(sample.place).unwrap_or(UNNAMED) == model);
        }
        OnModel {
            paired,
            model: Some(model),
            is_one_of_several: common.len() > 1,
            mismatch: None,
            notes: notes.clone(),
        }
    };
    common.iter().map(on_model).collect()
}

fn models_of<'a>(series: &Series, places: &'a Places) -> IndexSet<&'a str> {
    let disturbed = series.disturbed.iter().map(|disturbed| &disturbed.sample.place);
    series.places.iter().chain(disturbed).map(|&place| places.model(place).unwrap_or(UNNAMED)).collect()
}
