//! Keeps a command on the devices that gpu-pool has leased to it.
//!
//! Setting a variable that selects devices would hide the leased ones, or select another job's.

/// Whether the lease already gives what the variable asks for: all of the job's devices, counted from 0.
/// It is an error if the variable asks for other devices.
pub fn is_settled(name: &str, value: &str) -> Result<bool, String> {
    let Some(count) = leased_count(name) else { return Ok(false) };
    let all: Vec<String> = (0..count).map(|index| index.to_string()).collect();
    if value == all.join(",") { Ok(true) } else { Err(refusal(name)) }
}

/// Fails if one of `words` selects devices, as after `env`, where it cannot be left out.
pub fn check_words(words: &[String]) -> Result<(), String> {
    let mut variables = words.iter().filter_map(|word| shell::assignment(word));
    match variables.find(|(name, _)| leased_count(name).is_some()) {
        Some((name, _)) => Err(refusal(name)),
        None => Ok(()),
    }
}

/// The number of leased devices, if `variable` is one that selects them.
fn leased_count(variable: &str) -> Option<usize> {
    let label = devices::leased_label().filter(|label| label.kind().is_pinned_by(variable))?;
    Some(label.places().len())
}

fn refusal(variable: &str) -> String {
    format!("{variable} cannot be set, since gpu-pool chooses the devices; use its --devices or --gpus")
}
