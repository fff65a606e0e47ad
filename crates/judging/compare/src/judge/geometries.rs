//! Pairs a kernel with itself where its launch geometry changed.

use indexmap::IndexMap;

use crate::load::Series;
use crate::load::pairing::Paired;
use crate::metric::Metric;
use crate::model::{Geometries, Part, Side, Sides, Traced, Work};

/// Joins the geometries of a kernel that only OLD has with those that only NEW has. Each of the results has a
/// [`Work`] that says which geometries only one side has.
pub fn join_reshaped(work: Vec<Paired>, metric: &Metric) -> Vec<Paired> {
    let mut joined = Vec::new();
    let mut one_sided: IndexMap<Box<str>, Vec<Paired>> = IndexMap::new();
    for pair in work {
        match pair.part.kernel() {
            Some(name) if pair.old.has_result() != pair.new.has_result() => {
                one_sided.entry(name.into()).or_default().push(pair);
            }
            _ => joined.push(with_geometries(pair, Sides::default())),
        }
    }
    for (name, pairs) in one_sided {
        let own = own_geometries(&pairs);
        if own.old.is_empty() || own.new.is_empty() {
            for pair in pairs {
                let own = own_geometries(std::slice::from_ref(&pair));
                joined.push(with_geometries(pair, own));
            }
            continue;
        }
        let Sides { old, new } =
            Sides::from_fn(|side| Series::joined(pairs.iter().map(|pair| pair.sides()[side]), metric));
        let geometry = if let [only] = &own.new[..] { only.clone() } else { None };
        let pair = Paired { part: Part::Kernel { name, geometry }, old, new, ..Paired::default() };
        joined.push(with_geometries(pair, own));
    }
    joined
}

fn own_geometries(pairs: &[Paired]) -> Sides<Geometries> {
    let of_side = |side: Side| {
        let geometry_of = |pair: &Paired| match &pair.part {
            Part::Kernel { geometry, .. } if pair.sides()[side].has_result() => Some(geometry.clone()),
            _ => None,
        };
        pairs.iter().filter_map(geometry_of).collect()
    };
    Sides::from_fn(of_side)
}

fn with_geometries(pair: Paired, own_geometries: Sides<Geometries>) -> Paired {
    Paired { traced: Some(Box::new(Traced::Work(Work { own_geometries, ..Work::default() }))), ..pair }
}
